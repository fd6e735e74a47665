"""Readers of other tools' label files."""
