"""The parts of the private KAN's page."""
