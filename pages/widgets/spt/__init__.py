"""The parts of the SPT page."""
