from fewface.papers.vae import arms as paper

with exit_on_error():
    paper.check(settings)
OVERLAYS |= paper.overlays(settings.paper_vae, shipped=load_config())
ROWS = list(paper.rows(settings.paper_vae))
kinds_of = lambda w: paper.SOFTMAX.get(w.system)
NOT_THE_HEADS = ["paper_vae.thresholds", "paper_vae.top_k", "paper_vae.triplet_steps"]


rule softmax_base:
    """Pre-train the paper's softmax on the base people."""
    input:
        faces=shards(rules.align.output.table, "reference"),
        embeddings=shards(rules.embed.output.table, "reference"),
        backbones=backbones(),
    output:
        heads="results/stages/{arm}/softmax_base.h5",
    params:
        settings=setting("paper_vae", "seed", without=NOT_THE_HEADS),
        cache=in_cache("reference"),
        code=code_of("softmax_base"),
    log:
        "results/stages/{arm}/logs/softmax_base.log",
    conda:
        "../../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=60),
    script:
        "../../workflow_scripts/softmax_base.py"


rule vae_arm:
    """The accuracy of one way of enrolling: a row of the ablation, or a cell of the sweep."""
    input:
        faces=shards(rules.align.output.table, "photos"),
        embeddings=shards(rules.embed.output.table, "photos"),
        choices=shared(rules.choose.output.table),
        variants=branch(kinds_of, shards(rules.generate.output.table, "photos")),
        verified=branch(kinds_of, shards(rules.verify.output.table, "photos")),
        base=branch(lambda w: w.system in paper.SOFTMAX, shared(rules.softmax_base.output.heads)),
        gallery=branch(lambda w: w.system == "fewface", shared(rules.finetune.output.gallery)),
        test_faces=shards(rules.align.output.table, "test"),
        test_embeddings=shards(rules.embed.output.table, "test"),
    output:
        accuracies="results/stages/{arm}/vae_arm/{system,[a-z-]+}.json",
    params:
        settings=setting("paper_vae", "seed", without=NOT_THE_HEADS, kinds=kinds_of),
        code=code_of("vae_arm"),
    log:
        "results/stages/{arm}/logs/vae_arm/{system}.log",
    conda:
        "../../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=60),
    script:
        "../../workflow_scripts/vae_arm.py"


rule vae_report:
    """The paper's tables and figures."""
    input:
        faces=shards(rules.align.output.table, "photos"),
        embeddings=shards(rules.embed.output.table, "photos"),
        choices=shared(rules.choose.output.table),
        variants=shards(rules.generate.output.table, "photos"),
        verified=shards(rules.verify.output.table, "photos"),
        arms=gather(shared(rules.vae_arm.output.accuracies, **row.wildcards) for row in ROWS),
        vae=shared(rules.train_vae.output.weights),
        pixel_vae=shared(rules.train_vae.output.weights, arm="{arm}+pixel-loss"),
        attributes=shared(rules.attribute_vectors.output.record),
    output:
        page=report("results/paper-vae/report.html", caption="../captions/paper.rst"),
        tables=expand("results/paper-vae/{name}.csv", name=["ablation", "sweep", "verification"]),
    params:
        rows=[row.description for row in ROWS],
        settings=setting("backbone", "train_vae.steps", "generate.strengths"),
        code=code_of("vae_report"),
    log:
        "results/stages/paper-vae/logs/vae_report.log",
    conda:
        "../../envs/fewface.yaml"
    resources:
        **growing(mem_mb=4000, runtime=10),
    script:
        "../../workflow_scripts/vae_report.py"


PUBLISHED = [rules.vae_report.output]
