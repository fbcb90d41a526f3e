from fewface.workflow.job import started

with started(snakemake) as job:
    job.given.download.fetch()
