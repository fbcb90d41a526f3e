"""Sarma and Ganesh, "Low-Shot Learning for Face Recognition"."""
