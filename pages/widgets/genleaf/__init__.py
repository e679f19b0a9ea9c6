"""The parts of GenLeaf's page."""
