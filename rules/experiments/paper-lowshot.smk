rule end_to_end:
    """Train a network on the people whom it must tell apart, and test it."""
    input:
        base=plan.needs("end_to_end", "base"),
        novel=plan.needs("end_to_end", "novel"),
        test=plan.needs("end_to_end", "test"),
        validated=plan.needs("end_to_end", "validated"),
    output:
        update("{root}/end_to_end/{step}.json"),
    log:
        "{root}/logs/end_to_end/{step}.log",
    benchmark:
        "{root}/logs/end_to_end/{step}.tsv"
    conda:
        "../../envs/fewface.yaml"
    threads: plan.config.threads
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
        gpu=plan.gpu,
    params:
        given=plan.arguments("end_to_end"),
    script:
        "../../workflow_scripts/end_to_end.py"


rule frozen_features:
    """Learn and test every classifier on one extractor's features of one set."""
    input:
        base_faces=plan.needs("frozen_features", "base_faces"),
        base_embeddings=plan.needs("frozen_features", "base_embeddings"),
        novel_faces=plan.needs("frozen_features", "novel_faces"),
        novel_embeddings=plan.needs("frozen_features", "novel_embeddings"),
        novel_variants=plan.needs("frozen_features", "novel_variants"),
        novel_verified=plan.needs("frozen_features", "novel_verified"),
        test_faces=plan.needs("frozen_features", "test_faces"),
        test_embeddings=plan.needs("frozen_features", "test_embeddings"),
        vae_faces=plan.needs("frozen_features", "vae_faces"),
    output:
        update("{root}/frozen_features/{step}.json"),
    log:
        "{root}/logs/frozen_features/{step}.log",
    benchmark:
        "{root}/logs/frozen_features/{step}.tsv"
    conda:
        "../../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(3000),
        runtime=growing(60),
    params:
        given=plan.arguments("frozen_features"),
    script:
        "../../workflow_scripts/frozen_features.py"


rule lowshot_report:
    """The paper's tables and figures."""
    input:
        arms=plan.needs("lowshot_report", "arms"),
        base=plan.needs("lowshot_report", "base"),
        novel=plan.needs("lowshot_report", "novel"),
        extractors=plan.needs("lowshot_report", "extractors"),
        stale=plan.if_stale("lowshot_report"),
    output:
        plan.only("lowshot_report").path,
        tables=[path for path in plan.results if path.endswith(".csv")],
        page=report("results/paper-lowshot/report.html", caption="../captions/paper.rst"),
    log:
        plan.only("lowshot_report").log(".log"),
    benchmark:
        plan.only("lowshot_report").log(".tsv")
    conda:
        "../../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        given=plan.arguments("lowshot_report"),
    script:
        "../../workflow_scripts/lowshot_report.py"
