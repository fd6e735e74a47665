"""From files to stored records: finding, reading and replacing photos."""
