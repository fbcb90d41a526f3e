# Snakemake applies this to every run of the workflow.
# Settings, code and photos are fingerprinted in the outputs' names, so no other trigger is needed.
rerun-triggers: mtime
rerun-incomplete: true
scheduler: greedy
