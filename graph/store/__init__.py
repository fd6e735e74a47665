"""The SQLite database behind a base."""
