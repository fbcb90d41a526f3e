"""What Snakemake cannot do for the rules, and the launcher."""
