"""The parts of FLAG's page."""
