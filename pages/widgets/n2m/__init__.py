"""The parts of N2M's page."""
