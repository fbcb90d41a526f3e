from fewface.photos.datasets import unpack_lfw, unpack_sample
from fewface.workflow.job import started

with started(snakemake) as job:
    unpack = {"lfw": unpack_lfw, "sample": unpack_sample}[job.given.name]
    unpack(job.path("archive"), job.output.parent)
    job.mark_done()
