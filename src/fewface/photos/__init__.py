"""Finding and reading photo files."""
