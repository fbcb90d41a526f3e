rule train_vae:
    """Train the VAE, from its checkpoint if it was interrupted."""
    input:
        faces=shards(rules.align.output.table, vae_sets),
        backbones=backbones(1),
    output:
        weights="results/stages/{arm}/vae.pt",
    params:
        settings=setting("train_vae", "seed"),
        cache=in_cache("vae_photos"),
        code=code_of("train_vae"),
    log:
        "results/stages/{arm}/logs/train_vae.log",
    priority: 1  # long, and much waits for it
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=4000, runtime=120),
        gpu=GPU,
    script:
        "../workflow_scripts/train_vae.py"
