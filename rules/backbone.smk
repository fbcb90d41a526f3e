rule backbone:
    """Check pretrained weights, and keep them in the cache by checksum."""
    input:
        download=plan.needs("backbone", "download"),
    output:
        update("{root}/backbone/{step}.json"),
    log:
        "{root}/logs/backbone/{step}.log",
    benchmark:
        "{root}/logs/backbone/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        given=plan.arguments("backbone"),
    script:
        "../workflow_scripts/backbone.py"


rule train_backbone:
    """Train a ResNet from scratch on the reference people."""
    input:
        faces=plan.needs("train_backbone", "faces"),
    output:
        update("{root}/train_backbone/{step}.json"),
    log:
        "{root}/logs/train_backbone/{step}.log",
    benchmark:
        "{root}/logs/train_backbone/{step}.tsv"
    priority: 1  # long, and much waits for it
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
        gpu=plan.gpu,
    params:
        given=plan.arguments("train_backbone"),
    script:
        "../workflow_scripts/train_backbone.py"


rule triplet:
    """Fine-tune a backbone on the reference people with triplet loss."""
    input:
        start=plan.needs("triplet", "start"),
        faces=plan.needs("triplet", "faces"),
    output:
        update("{root}/triplet/{step}.json"),
    log:
        "{root}/logs/triplet/{step}.log",
    benchmark:
        "{root}/logs/triplet/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(6000),
        runtime=growing(120),
        gpu=plan.gpu,
    params:
        given=plan.arguments("triplet"),
    script:
        "../workflow_scripts/triplet.py"
