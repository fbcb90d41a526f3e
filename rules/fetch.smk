rule fetch:
    """Download on the submitting host: compute nodes often have no network."""
    output:
        update(plan.cache / "downloads" / "{step}"),
    log:
        "results/stages/logs/fetch/{step}.log",
    benchmark:
        "results/stages/logs/fetch/{step}.tsv"
    localrule: True
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=60,
    params:
        given=plan.arguments("fetch"),
    script:
        "../workflow_scripts/fetch.py"


rule unpack:
    """Unpack FairFace, LFW or the sample."""
    input:
        archive=plan.needs("unpack", "archive"),
    output:
        update(plan.cache / "photos" / "{step}" / ".unpacked"),
    log:
        "results/stages/logs/unpack/{step}.log",
    benchmark:
        "results/stages/logs/unpack/{step}.tsv"
    localrule: True
    conda:
        "../envs/fewface.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=60,
    params:
        given=plan.arguments("unpack"),
    script:
        "../workflow_scripts/unpack.py"
