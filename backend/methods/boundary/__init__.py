"""Boundary Guidance (Ball and Haupt 2026): train a generator away from its filter's threshold."""
