rule detector:
    """Check the detector's weights, and keep them in the cache by checksum."""
    input:
        download=plan.needs("detector", "download"),
    output:
        update("{root}/detector/{step}.json"),
    log:
        "{root}/logs/detector/{step}.log",
    benchmark:
        "{root}/logs/detector/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        given=plan.arguments("detector"),
    script:
        "../workflow_scripts/detector.py"


rule align:
    """Find, straighten and crop the faces in one shard of photos."""
    input:
        download=plan.needs("align", "download"),
        detector=plan.needs("align", "detector"),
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
