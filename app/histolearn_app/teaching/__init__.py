"""Panels that explain, rather than report."""
