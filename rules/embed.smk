rule embed:
    """Turn each crop into a unit vector."""
    input:
        faces=plan.needs("embed", "faces"),
        backbones=plan.needs("embed", "backbones"),
    output:
        update("{root}/embed/{step}.h5"),
    log:
        "{root}/logs/embed/{step}.log",
    benchmark:
        "{root}/logs/embed/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
        gpu=plan.gpu,
    params:
        given=plan.arguments("embed"),
    script:
        "../workflow_scripts/embed.py"


rule limits:
    """Measure on the reference people how alike the faces of one person must be."""
    input:
        faces=plan.needs("limits", "faces"),
        embeddings=plan.needs("limits", "embeddings"),
        backbones=plan.needs("limits", "backbones"),
    output:
        update("{root}/limits/{step}.h5"),
    log:
        "{root}/logs/limits/{step}.log",
    benchmark:
        "{root}/logs/limits/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        given=plan.arguments("limits"),
    script:
        "../workflow_scripts/limits.py"


rule choose:
    """Decide which face in each enrolled photo is its person's."""
    input:
        faces=plan.needs("choose", "faces"),
        embeddings=plan.needs("choose", "embeddings"),
        all_faces=plan.needs("choose", "all_faces"),
        all_embeddings=plan.needs("choose", "all_embeddings"),
        limits=plan.needs("choose", "limits"),
    output:
        update("{root}/choose/{step}.h5"),
    log:
        "{root}/logs/choose/{step}.log",
    benchmark:
        "{root}/logs/choose/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        given=plan.arguments("choose"),
    script:
        "../workflow_scripts/choose.py"
