"""From photo files to pixels and thumbnails."""
