"""Where detectors start: names, seed photos, search results and imaginary classifiers."""
