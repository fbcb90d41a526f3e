wildcard_constraints:
    backbone="|".join(BACKBONES),


rule backbone:
    """Download or check pretrained weights, and keep them in the cache by checksum."""
    output:
        record="results/stages/{arm}/backbone/{backbone}.json",
    params:
        settings=setting(
            entry=lambda w: config_of(w).entry(w.backbone),
            weights=lambda w: weights_of(w, BACKBONES[w.backbone]),
        ),
        code=code_of("backbone"),
    log:
        "results/stages/{arm}/logs/backbone/{backbone}.log",
    localrule: True
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=60),
    script:
        "../workflow_scripts/backbone.py"


rule train_backbone:
    """Train a network from scratch on the reference people."""
    input:
        faces=shards(rules.align.output.table, "repeated"),
    output:
        record="results/stages/{arm}/train_backbone/{backbone}.json",
        weights="results/stages/{arm}/train_backbone/{backbone}.pt",
    params:
        settings=setting(
            "train_backbone", "framing", "seed", entry=lambda w: config_of(w).entry(w.backbone)
        ),
        cache=in_cache("repeated"),
        code=code_of("train_backbone"),
    log:
        "results/stages/{arm}/logs/train_backbone/{backbone}.log",
    priority: 1  # long, and much waits for it
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=4000, runtime=120),
        gpu=GPU,
    script:
        "../workflow_scripts/train_backbone.py"


rule triplet:
    """Fine-tune a backbone on the reference people with triplet loss."""
    input:
        backbones=backbones(1, tuned=False),
        faces=shards(rules.align.output.table, "repeated"),
    output:
        record="results/stages/{arm}/triplet/{backbone}.json",
        weights="results/stages/{arm}/triplet/{backbone}.pt",
    params:
        settings=setting("triplet", "framing", "seed"),
        cache=in_cache("repeated"),
        code=code_of("triplet"),
    log:
        "results/stages/{arm}/logs/triplet/{backbone}.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=6000, runtime=120),
        gpu=GPU,
    script:
        "../workflow_scripts/triplet.py"
