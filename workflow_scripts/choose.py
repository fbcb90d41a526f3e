from fewface.backbones.choice import choose_faces
from fewface.workflow.job import started

with started(snakemake) as job:
    choose_faces(
        job.path("faces"), job.path("embeddings"), job.backbones, job.same_person, job.output
    )
