"""The `fewface` command."""
