rule generate:
    """Make variants of each face, and embed them."""
    input:
        faces=plan.needs("generate", "faces"),
        embeddings=plan.needs("generate", "embeddings"),
        choices=plan.needs("generate", "choices"),
        backbones=plan.needs("generate", "backbones"),
        vae=plan.needs("generate", "vae"),
        attributes=plan.needs("generate", "attributes"),
        reference_faces=plan.needs("generate", "reference_faces"),
        reference_embeddings=plan.needs("generate", "reference_embeddings"),
        hallucinator=plan.needs("generate", "hallucinator"),
    output:
        update("{root}/generate/{step}.h5"),
    log:
        "{root}/logs/generate/{step}.log",
    benchmark:
        "{root}/logs/generate/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(3000),
        runtime=growing(120),
        gpu=plan.gpu,
    params:
        given=plan.arguments("generate"),
    script:
        "../workflow_scripts/generate.py"


rule train_hallucinator:
    """Learn to carry the reference people's variations over to a new embedding."""
    input:
        faces=plan.needs("train_hallucinator", "faces"),
        embeddings=plan.needs("train_hallucinator", "embeddings"),
        backbones=plan.needs("train_hallucinator", "backbones"),
    output:
        update("{root}/train_hallucinator/{step}.h5"),
    log:
        "{root}/logs/train_hallucinator/{step}.log",
    benchmark:
        "{root}/logs/train_hallucinator/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(3000),
        runtime=growing(20),
        gpu=plan.gpu,
    params:
        given=plan.arguments("train_hallucinator"),
    script:
        "../workflow_scripts/train_hallucinator.py"
