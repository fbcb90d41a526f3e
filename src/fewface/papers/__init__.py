"""The experiments of the papers, on the same library as the product."""
