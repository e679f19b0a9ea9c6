"""Results as documents: one HTML file that opens offline, or a recorded result for a page."""
