from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.augment.generation import Generators, first_rows, generate_variants
    from fewface.faces.face_table import chosen_rows

    files, settings = job.input, job.settings
    if settings.first_photos:
        shards = int(snakemake.wildcards.shard.split("of")[1])
        rows = first_rows(files.faces, files.embeddings, *settings.first_photos, shards)
    else:
        rows = chosen_rows([files.faces], [files.choices])
    learnt = files.vae, files.attributes, files.hallucinator, *files.reference_embeddings
    generate_variants(
        files.faces,
        files.embeddings,
        job.output.table,
        rows=rows,
        generators=Generators(
            vae=files.vae,
            attributes=files.attributes,
            reference_faces=files.reference_faces,
            reference_embeddings=files.reference_embeddings,
            hallucinator=files.hallucinator,
            hallucinations=settings.hallucinations,
        ),
        backbones=job.backbones,
        settings=settings.generate,
        seed=settings.seed,
        method=job.method(*learnt),
        hardware=job.hardware,
    )
