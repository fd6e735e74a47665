"""Arithmetic on tensors and boxes, and the threads or Ray workers that run it."""
