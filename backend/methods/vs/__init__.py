"""Verbalized Sampling (Zhang et al., ICML 2026, arXiv 2510.01171): ask for a distribution, not an answer."""
