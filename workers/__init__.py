"""The pool: one dispatcher, Dask workers on loopback, and the job process each one supervises."""
