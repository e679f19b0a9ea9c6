"""The parts of the IRIS page."""
