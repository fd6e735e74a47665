"""A class for each group of tables."""
