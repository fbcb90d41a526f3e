rule report:
    """One page that says who is enrolled and how well it works."""
    input:
        metrics="results/metrics.json",
        evaluated=plan.needs("report", "evaluated"),
        faces=plan.needs("report", "faces"),
        embeddings=plan.needs("report", "embeddings"),
        choices=plan.needs("report", "choices"),
        variants=plan.needs("report", "variants"),
        verified=plan.needs("report", "verified"),
        stale=plan.if_stale("report"),
    output:
        plan.only("report").path,
        page=report("results/report.html", caption="captions/report.rst"),
        photos="results/photos.csv",
    log:
        plan.only("report").log(".log"),
    benchmark:
        plan.only("report").log(".tsv")
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        given=plan.arguments("report"),
    script:
        "../workflow_scripts/report.py"
