rule pretrain:
    """Fit the head to the reference people."""
    input:
        faces=plan.needs("pretrain", "faces"),
        embeddings=plan.needs("pretrain", "embeddings"),
        variants=plan.needs("pretrain", "variants"),
        verified=plan.needs("pretrain", "verified"),
        backbones=plan.needs("pretrain", "backbones"),
    output:
        update("{root}/pretrain/{step}.h5"),
    log:
        "{root}/logs/pretrain/{step}.log",
    benchmark:
        "{root}/logs/pretrain/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        given=plan.arguments("pretrain"),
    script:
        "../workflow_scripts/pretrain.py"


rule finetune:
    """Add the enrolled people to the head, from their photos and kept variants."""
    input:
        faces=plan.needs("finetune", "faces"),
        embeddings=plan.needs("finetune", "embeddings"),
        choices=plan.needs("finetune", "choices"),
        variants=plan.needs("finetune", "variants"),
        verified=plan.needs("finetune", "verified"),
        head=plan.needs("finetune", "head"),
    output:
        update("{root}/finetune/{step}.h5"),
    log:
        "{root}/logs/finetune/{step}.log",
    benchmark:
        "{root}/logs/finetune/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        given=plan.arguments("finetune"),
    script:
        "../workflow_scripts/finetune.py"
