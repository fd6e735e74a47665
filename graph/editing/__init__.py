"""Changes that span many tables: edits of concepts, and removal and replacement of photos."""
