rule verify:
    """Keep the variants that still show the person."""
    input:
        variants=plan.needs("verify", "variants"),
        embeddings=plan.needs("verify", "embeddings"),
        backbones=plan.needs("verify", "backbones"),
        limits=plan.needs("verify", "limits"),
    output:
        update("{root}/verify/{step}.h5"),
    log:
        "{root}/logs/verify/{step}.log",
    benchmark:
        "{root}/logs/verify/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        given=plan.arguments("verify"),
    script:
        "../workflow_scripts/verify.py"
