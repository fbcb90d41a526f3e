rule fetch:
    """Download a public dataset into the cache, on the submitting host: nodes may be offline."""
    output:
        receipt="results/stages/fetch/{dataset,fairface|lfw|pairs|sample}.txt",
    params:
        code=code_of("fetch"),
    log:
        "results/stages/fetch/{dataset}.log",
    localrule: True
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=500, runtime=60),
    script:
        "../workflow_scripts/fetch.py"
