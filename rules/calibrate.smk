rule calibrate:
    """Set the thresholds, and write the model. The last good one stays if this fails."""
    input:
        faces=plan.needs("calibrate", "faces"),
        embeddings=plan.needs("calibrate", "embeddings"),
        choices=plan.needs("calibrate", "choices"),
        gallery=plan.needs("calibrate", "gallery"),
        head=plan.needs("calibrate", "head"),
        detector=plan.needs("calibrate", "detector"),
        backbones=plan.needs("calibrate", "backbones"),
        stale=plan.if_stale("calibrate"),
    output:
        plan.only("calibrate").path,
        model=update("results/model.h5"),
    log:
        plan.only("calibrate").log(".log"),
    benchmark:
        plan.only("calibrate").log(".tsv")
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        given=plan.arguments("calibrate"),
    script:
        "../workflow_scripts/calibrate.py"
