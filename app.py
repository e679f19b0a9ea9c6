"""Methodlab."""
