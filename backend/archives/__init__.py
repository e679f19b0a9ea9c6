"""Runs, sweeps and studies as one file that another Methodlab imports."""
