rule softmax_base:
    """Pre-train the paper's softmax on the base people."""
    input:
        faces=plan.needs("softmax_base", "faces"),
        embeddings=plan.needs("softmax_base", "embeddings"),
        backbones=plan.needs("softmax_base", "backbones"),
    output:
        update("{root}/softmax_base/{step}.h5"),
    log:
        "{root}/logs/softmax_base/{step}.log",
    benchmark:
        "{root}/logs/softmax_base/{step}.tsv"
    conda:
        "../../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        given=plan.arguments("softmax_base"),
    script:
        "../../workflow_scripts/softmax_base.py"


rule vae_arm:
    """The accuracy of one arm: a row of the ablation, or a cell of the sweep."""
    input:
        faces=plan.needs("vae_arm", "faces"),
        embeddings=plan.needs("vae_arm", "embeddings"),
        choices=plan.needs("vae_arm", "choices"),
        variants=plan.needs("vae_arm", "variants"),
        verified=plan.needs("vae_arm", "verified"),
        base=plan.needs("vae_arm", "base"),
        gallery=plan.needs("vae_arm", "gallery"),
        test_faces=plan.needs("vae_arm", "test_faces"),
        test_embeddings=plan.needs("vae_arm", "test_embeddings"),
    output:
        update("{root}/vae_arm/{step}.json"),
    log:
        "{root}/logs/vae_arm/{step}.log",
    benchmark:
        "{root}/logs/vae_arm/{step}.tsv"
    conda:
        "../../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        given=plan.arguments("vae_arm"),
    script:
        "../../workflow_scripts/vae_arm.py"


rule vae_report:
    """The paper's tables and figures."""
    input:
        faces=plan.needs("vae_report", "faces"),
        embeddings=plan.needs("vae_report", "embeddings"),
        choices=plan.needs("vae_report", "choices"),
        variants=plan.needs("vae_report", "variants"),
        verified=plan.needs("vae_report", "verified"),
        arms=plan.needs("vae_report", "arms"),
        vaes=plan.needs("vae_report", "vaes"),
        attributes=plan.needs("vae_report", "attributes"),
        stale=plan.if_stale("vae_report"),
    output:
        plan.only("vae_report").path,
        tables=[path for path in plan.results if path.endswith(".csv")],
        page=report("results/paper-vae/report.html", caption="../captions/paper.rst"),
    log:
        plan.only("vae_report").log(".log"),
    benchmark:
        plan.only("vae_report").log(".tsv")
    conda:
        "../../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        given=plan.arguments("vae_report"),
    script:
        "../../workflow_scripts/vae_report.py"
