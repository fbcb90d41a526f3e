# Snakemake applies this to every run of the workflow.
# Code is among each rule's params, by content. Snakemake's own trigger would go by a script's date.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
# Outputs are written whole or not at all, so what a failed job leaves is the last good one.
keep-incomplete: true
scheduler: greedy
