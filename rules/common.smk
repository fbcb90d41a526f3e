def growing(first):
    """A limit that doubles with each retry."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)
