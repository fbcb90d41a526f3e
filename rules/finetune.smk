# Covers on one photo of each reference person. No other setting of `generate` applies to them.
for kinds in (("eyes",), ("mouth",), COVERS):
    covers = dict.fromkeys(dict(settings.generate)) | {"kinds": kinds, "picture_side": 0}
    OVERLAYS["-".join(["covered", *kinds])] = {"generate": covers, "first_photos": (1, None)}


rule pretrain:
    """Fit the head to the reference people."""
    input:
        faces=shards(rules.align.output.table, "reference"),
        embeddings=shards(rules.embed.output.table, "reference"),
        variants=branch(
            generates(*COVERS),
            shards(rules.generate.output.table, "reference", arm=covered),
        ),
        verified=branch(
            generates(*COVERS),
            shards(rules.verify.output.table, "reference", arm=covered),
        ),
        backbones=backbones(),
    output:
        head="results/stages/{arm}/head.h5",
    params:
        settings=setting("finetune.whitening"),
        cache=in_cache("reference"),
        code=code_of("pretrain"),
    log:
        "results/stages/{arm}/logs/pretrain.log",
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        **growing(mem_mb=2000, runtime=10),
    script:
        "../workflow_scripts/pretrain.py"


rule finetune:
    """Add the enrolled people to the head, from their photos and kept variants."""
    input:
        faces=shards(rules.align.output.table, "photos"),
        embeddings=shards(rules.embed.output.table, "photos"),
        choices=shared(rules.choose.output.table),
        variants=shards(rules.generate.output.table, "photos"),
        verified=shards(rules.verify.output.table, "photos"),
        head=shared(rules.pretrain.output.head),
    output:
        gallery="results/stages/{arm}/gallery.h5",
    params:
        settings=setting("finetune"),
        code=code_of("finetune"),
    log:
        "results/stages/{arm}/logs/finetune.log",
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        **growing(mem_mb=4000, runtime=30),
    script:
        "../workflow_scripts/finetune.py"
