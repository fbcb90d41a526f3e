rule align:
    """Find, straighten and crop the faces in one shard of photos."""
    input:
        download=plan.needs("align", "download"),
    output:
        update("{root}/align/{step}.h5"),
    log:
        "{root}/logs/align/{step}.log",
    benchmark:
        "{root}/logs/align/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(3000),
        runtime=growing(60),
        gpu=plan.gpu,
    params:
        given=plan.arguments("align"),
    script:
        "../workflow_scripts/align.py"
