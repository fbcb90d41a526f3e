from fewface.backbones.choice import choose_faces
from fewface.workflow.job import started

with started(snakemake) as job:
    choose_faces(
        job.path("faces"),
        job.path("embeddings"),
        job.output,
        limits=job.limits,
        all_faces=job.paths("all_faces"),
        all_embeddings=job.paths("all_embeddings"),
    )
