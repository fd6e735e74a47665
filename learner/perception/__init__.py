"""From pixels and words to vectors. The only code that runs a network."""
