"""What the Snakemake rules need from the library: a plan, a job wrapper and a launcher."""
