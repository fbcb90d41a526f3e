from fewface.photos import celeba


rule attribute_vectors:
    """Find each attribute's direction in the VAE's latent space."""
    input:
        faces=shards(
            rules.align.output.table, lambda config: ["celeba" if config.celeba else "reference"]
        ),
        vae=shared(rules.train_vae.output.weights),
    output:
        record="results/stages/{arm}/attributes.h5",
    params:
        labels=lambda w: (own := config_of(w).celeba) and with_checksum(celeba.locate(own)[0]),
        cache=in_cache("celeba"),
        code=code_of("attribute_vectors"),
    log:
        "results/stages/{arm}/logs/attribute_vectors.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=3000, runtime=20),
        gpu=GPU,
    script:
        "../workflow_scripts/attribute_vectors.py"
