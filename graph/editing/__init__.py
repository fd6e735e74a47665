"""Changes that span many tables: edits of concepts, and removal of photos."""
