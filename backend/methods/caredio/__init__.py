"""CAReDiO (Yao et al., ICML 2026): a small training set that is typical of one culture and unlike others."""
