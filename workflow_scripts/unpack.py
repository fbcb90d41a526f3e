from fewface.photos.datasets import unpack_fairface, unpack_lfw, unpack_sample
from fewface.workflow.job import started

with started(snakemake) as job:
    unpackers = {"fairface": unpack_fairface, "lfw": unpack_lfw, "sample": unpack_sample}
    unpackers[job.given.name](job.path("archive"), job.output.parent)
    job.mark_done()
