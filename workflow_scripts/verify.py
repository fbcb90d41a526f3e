from fewface.augment.verification import verify_variants
from fewface.workflow.job import started

with started(snakemake) as job:
    settings = job.given.settings
    if job.paths("limits"):
        settings = settings.or_within(job.limits.same_person)
    verify_variants(
        job.path("variants"), job.path("embeddings"), job.backbones, settings, job.output
    )
