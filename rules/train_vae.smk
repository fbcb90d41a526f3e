rule train_vae:
    """Train the VAE, from its checkpoint if it was interrupted."""
    input:
        faces=plan.needs("train_vae", "faces"),
        backbones=plan.needs("train_vae", "backbones"),
    output:
        update("{root}/train_vae/{step}.pt"),
    log:
        "{root}/logs/train_vae/{step}.log",
    benchmark:
        "{root}/logs/train_vae/{step}.tsv"
    priority: 1  # long, and much waits for it
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
        gpu=plan.gpu,
    params:
        given=plan.arguments("train_vae"),
    script:
        "../workflow_scripts/train_vae.py"
