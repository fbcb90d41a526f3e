"""The experiments of the two papers, on the same library as the product."""
