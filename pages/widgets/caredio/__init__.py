"""The parts of the CAReDiO page."""
