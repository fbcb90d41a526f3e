"""Detecting and aligning faces."""
