"""From examples and verdicts to better detectors."""
