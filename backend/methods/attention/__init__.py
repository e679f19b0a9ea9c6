"""Attention as Frank-Wolfe (Alcalde, Geshkovski and Ruiz-Balet, ICML 2026, arXiv 2508.09628)."""
