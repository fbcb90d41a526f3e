"""Generating and verifying variants of a face."""
