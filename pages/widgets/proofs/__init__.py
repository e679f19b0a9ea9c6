"""The parts of the proofs page."""
