"""The parts of the DOVE page."""
