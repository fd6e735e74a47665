"""Imaginary classifiers (Vondrick et al.): feature-space noise, its rendering, and estimation from answers.

`inverter` and `estimation` need only NumPy and Pillow, so that a server can use them without torch.
"""
