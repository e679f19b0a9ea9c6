"""Simulated problems and decision makers on which LILO is measured against its baselines."""
