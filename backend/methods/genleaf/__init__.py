"""GenLeaf (Han et al., ICML 2026): leaf-cell layouts, written as scripts by a tuned language model."""
