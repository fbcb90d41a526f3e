from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.backbones.embedding_table import embed_faces

    embed_faces(
        job.input.faces, job.backbones, job.output.table, method=job.method(), hardware=job.hardware
    )
