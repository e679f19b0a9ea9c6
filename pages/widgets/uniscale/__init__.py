"""The parts of the UniScale page."""
