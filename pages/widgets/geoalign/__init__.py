"""The parts of the GeoAlign page."""
