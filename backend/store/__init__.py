"""The data folder: SQLite records and files kept by hash."""
