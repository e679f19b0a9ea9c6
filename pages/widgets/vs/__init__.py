"""The views of the Verbalized Sampling page."""
