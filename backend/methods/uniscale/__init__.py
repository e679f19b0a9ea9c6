"""UniScale: choosing the model and the effort for each question (Huang et al., arXiv 2605.30898)."""
