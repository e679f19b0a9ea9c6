"""Single-prover proofs (Chen, Kalai and Xi, arXiv 2607.03561). The concrete protocols are our own."""
