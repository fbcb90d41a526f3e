rule train_hallucinator:
    """Learn to carry the reference people's variations over to a new embedding."""
    input:
        faces=shards(rules.align.output.table, "repeated"),
        embeddings=shards(rules.embed.output.table, "repeated"),
    output:
        record="results/stages/{arm}/hallucinator.h5",
    params:
        settings=setting("hallucination", "seed", without=["hallucination.per_face"]),
        cache=in_cache("repeated"),
        code=code_of("train_hallucinator"),
    log:
        "results/stages/{arm}/logs/train_hallucinator.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=3000, runtime=20),
        gpu=GPU,
    script:
        "../workflow_scripts/train_hallucinator.py"


rule generate:
    """Make variants of each face, and embed them."""
    input:
        faces=shared(rules.align.output.table),
        embeddings=shared(rules.embed.output.table),
        choices=branch(lambda w: not config_of(w).first_photos, shared(rules.choose.output.table)),
        backbones=backbones(),
        vae=branch(generates(*FROM_VAE), shared(rules.train_vae.output.weights, arm=vae_arm)),
        attributes=branch(
            generates(*FROM_VAE),
            shared(rules.attribute_vectors.output.record, arm=vae_arm),
        ),
        reference_faces=branch(
            generates("boundary"),
            shards(rules.align.output.table, "reference"),
        ),
        reference_embeddings=branch(
            generates("boundary"),
            shards(rules.embed.output.table, "reference"),
        ),
        hallucinator=branch(
            generates("hallucination"),
            shared(rules.train_hallucinator.output.record),
        ),
    output:
        table=update("results/stages/{arm}/generate/{photos}-{shard}.h5"),
    params:
        settings=setting("generate", "first_photos", "hallucinations", "seed"),
        cache=in_cache(),
        code=code_of("generate"),
    log:
        "results/stages/{arm}/logs/generate/{photos}-{shard}.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=3000, runtime=120),
        gpu=GPU,
    script:
        "../workflow_scripts/generate.py"
