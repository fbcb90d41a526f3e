from fewface.augment.generation import Tools, generate_variants, source_rows
from fewface.workflow.job import started

with started(snakemake) as job:
    given, faces, embeddings = job.given, job.path("faces"), job.path("embeddings")
    tools = Tools(*map(job.paths, Tools._fields))
    generate_variants(
        faces,
        embeddings,
        source_rows(faces, embeddings, job.paths("choices"), given.first),
        tools,
        job.backbones,
        given.settings,
        given.per_face,
        given.seed,
        job.output,
        job.method("vae", "attributes", "reference_embeddings", "hallucinator"),
        job.hardware,
    )
