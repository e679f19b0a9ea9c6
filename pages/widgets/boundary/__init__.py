"""The parts of the Boundary Guidance page."""
