rule attribute_vectors:
    """Find each attribute's direction in the VAE's latent space."""
    input:
        faces=plan.needs("attribute_vectors", "faces"),
        vae=plan.needs("attribute_vectors", "vae"),
    output:
        update("{root}/attribute_vectors/{step}.h5"),
    log:
        "{root}/logs/attribute_vectors/{step}.log",
    benchmark:
        "{root}/logs/attribute_vectors/{step}.tsv"
    conda:
        "../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(3000),
        runtime=growing(20),
        gpu=plan.gpu,
    params:
        given=plan.arguments("attribute_vectors"),
    script:
        "../workflow_scripts/attribute_vectors.py"
