"""The parts of the CAFT page."""
