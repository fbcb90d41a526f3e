from fewface.photos.datasets import DATASETS
from fewface.photos.unpacking import fetch_dataset
from fewface.workflow.job import started

with started(snakemake) as job:
    fetch_dataset(snakemake.wildcards.dataset, again=job.is_forced)
    job.output.receipt.write_text(DATASETS[snakemake.wildcards.dataset].url + "\n")
