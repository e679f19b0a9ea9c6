"""N2M (Chai, Lee and Lim, ICML 2026): where a mobile robot should stand before its policy runs."""
