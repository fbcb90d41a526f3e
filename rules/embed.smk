rule embed:
    """Turn each crop into a unit vector."""
    input:
        faces=shared(rules.align.output.table),
        backbones=backbones(),
    output:
        table=update("results/stages/{arm}/embed/{photos}-{shard}.h5"),
    params:
        cache=in_cache(),
        code=code_of("embed"),
    log:
        "results/stages/{arm}/logs/embed/{photos}-{shard}.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=2000, runtime=60),
        gpu=GPU,
    script:
        "../workflow_scripts/embed.py"


rule limits:
    """Measure on the reference people how alike the faces of one person must be."""
    input:
        faces=shards(rules.align.output.table, "reference"),
        embeddings=shards(rules.embed.output.table, "reference"),
        backbones=backbones(),
    output:
        record="results/stages/{arm}/limits.h5",
    params:
        cache=in_cache("reference"),
        code=code_of("limits"),
    log:
        "results/stages/{arm}/logs/limits.log",
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=1000, runtime=10),
    script:
        "../workflow_scripts/limits.py"


rule choose:
    """Decide which face in each enrolled photo is its person's."""
    input:
        faces=shards(rules.align.output.table, "photos"),
        embeddings=shards(rules.embed.output.table, "photos"),
        limits=shared(rules.limits.output.record),
    output:
        table="results/stages/{arm}/choices.h5",
    params:
        code=code_of("choose"),
    log:
        "results/stages/{arm}/logs/choose.log",
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=20),
    script:
        "../workflow_scripts/choose.py"
