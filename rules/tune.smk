rule tune:
    """Compare recipes on the reference people, and write the winner as a config overlay."""
    input:
        faces=plan.needs("tune", "faces"),
        embeddings=plan.needs("tune", "embeddings"),
        variants=plan.needs("tune", "variants"),
        verified=plan.needs("tune", "verified"),
        cohort_faces=plan.needs("tune", "cohort_faces"),
        cohort_embeddings=plan.needs("tune", "cohort_embeddings"),
        cohort_variants=plan.needs("tune", "cohort_variants"),
        cohort_verified=plan.needs("tune", "cohort_verified"),
        bare_faces=plan.needs("tune", "bare_faces"),
        bare_embeddings=plan.needs("tune", "bare_embeddings"),
        bare_variants=plan.needs("tune", "bare_variants"),
        bare_verified=plan.needs("tune", "bare_verified"),
        covered_faces=plan.needs("tune", "covered_faces"),
        covered_embeddings=plan.needs("tune", "covered_embeddings"),
        limits=plan.needs("tune", "limits"),
        backbones=plan.needs("tune", "backbones"),
        stale=plan.if_stale("tune"),
    output:
        plan.only("tune").path,
        recipes="results/tune/recipes.csv",
        winner="results/tune/winner.yaml",
    log:
        plan.only("tune").log(".log"),
    benchmark:
        plan.only("tune").log(".tsv")
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
    params:
        given=plan.arguments("tune"),
    script:
        "../workflow_scripts/tune.py"
