rule evaluate:
    """Score the model on the test photos, beside the plain cosine baseline."""
    input:
        model="results/model.h5",
        notes=plan.needs("evaluate", "notes"),
        head=plan.needs("evaluate", "head"),
        faces=plan.needs("evaluate", "faces"),
        embeddings=plan.needs("evaluate", "embeddings"),
        choices=plan.needs("evaluate", "choices"),
        variants=plan.needs("evaluate", "variants"),
        verified=plan.needs("evaluate", "verified"),
        test_faces=plan.needs("evaluate", "test_faces"),
        test_embeddings=plan.needs("evaluate", "test_embeddings"),
        reference_faces=plan.needs("evaluate", "reference_faces"),
        reference_embeddings=plan.needs("evaluate", "reference_embeddings"),
        vae_faces=plan.needs("evaluate", "vae_faces"),
        download=plan.needs("evaluate", "download"),
        stale=plan.if_stale("evaluate"),
    output:
        plan.only("evaluate").path,
        metrics=report("results/metrics.json", caption="captions/metrics.rst"),
    log:
        plan.only("evaluate").log(".log"),
    benchmark:
        plan.only("evaluate").log(".tsv")
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        given=plan.arguments("evaluate"),
    script:
        "../workflow_scripts/evaluate.py"
