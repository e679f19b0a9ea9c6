"""Language-in-the-loop optimization (Kobalczyk et al., ICML 2026, arXiv 2510.17671)."""
