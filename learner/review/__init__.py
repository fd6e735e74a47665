"""Chooses what people should judge or box next."""
