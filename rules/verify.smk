rule verify:
    """Keep the variants that still show the person."""
    input:
        variants=shared(rules.generate.output.table),
        embeddings=shared(rules.embed.output.table),
        backbones=backbones(),
        limits=branch(
            lambda w: not config_of(w).verify.threshold,
            shared(rules.limits.output.record),
        ),
    output:
        table="results/stages/{arm}/verify/{photos}-{shard}.h5",
    params:
        settings=setting("verification"),
        cache=in_cache(),
        code=code_of("verify"),
    log:
        "results/stages/{arm}/logs/verify/{photos}-{shard}.log",
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=10),
    script:
        "../workflow_scripts/verify.py"
