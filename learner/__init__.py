"""Everything that looks at photos or vectors."""
