from fewface.augment.verification import verify_variants
from fewface.workflow.job import started

with started(snakemake) as job:
    verify_variants(
        job.path("variants"), job.path("embeddings"), job.backbones, job.given.settings, job.output
    )
