from fewface.backbones.embedding_table import embed_faces
from fewface.workflow.job import started

with started(snakemake) as job:
    embed_faces(job.path("faces"), job.backbones, job.output, job.method(), job.hardware)
