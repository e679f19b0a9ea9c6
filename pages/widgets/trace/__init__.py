"""The parts of the TRACE page."""
