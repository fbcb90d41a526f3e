"""Runs a network fast: OpenVINO on a CPU, half-precision torch on a GPU."""
