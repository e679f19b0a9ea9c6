"""The parts of the LILO page."""
