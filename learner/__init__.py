"""Everything that looks at photos or vectors. Importing any of it loads torch."""
