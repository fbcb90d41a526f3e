"""From embeddings to names."""
