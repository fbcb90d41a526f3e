from fewface.papers.lowshot import arms as paper, methods

with exit_on_error():
    paper.check(settings)
OVERLAYS |= paper.overlays(settings)
JOBS = list(paper.jobs(settings))
has_edits = lambda w: w.classifiers == "all"
FIRST = "{arm}+split1+scratch+paper"


rule end_to_end:
    """Train a network on the people whom it must tell apart, and test it."""
    input:
        base=branch(lambda w: w.classes != "novel", shards(rules.align.output.table, "reference")),
        novel=branch(lambda w: w.classes != "base", shards(rules.align.output.table, "photos")),
        test=shards(rules.align.output.table, "test"),
        validated=lambda w: [
            shared(rules.end_to_end.output.scores, **job.wildcards)(w)
            for job in JOBS
            if w.training == "best" and job.arm.purpose == "validation"
        ],
    output:
        scores="results/stages/{arm}/end_to_end/{training,[a-z]+}-{classes,[a-z]+}.json",
    params:
        settings=setting(
            "entries",
            "train_backbone",
            "seed",
            copies=lambda w: methods.copies(settings.paper_lowshot, w.training, w.classes),
        ),
        code=code_of("end_to_end"),
    log:
        "results/stages/{arm}/logs/end_to_end/{training}-{classes}.log",
    conda:
        "../../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=4000, runtime=120),
        gpu=GPU,
    script:
        "../../workflow_scripts/end_to_end.py"


rule frozen_features:
    """Learn and test classifiers on one extractor's features of one split."""
    input:
        base_faces=shards(rules.align.output.table, "reference"),
        base_embeddings=shards(rules.embed.output.table, "reference"),
        novel_faces=shards(rules.align.output.table, "photos"),
        novel_embeddings=shards(rules.embed.output.table, "photos"),
        novel_variants=branch(has_edits, shards(rules.generate.output.table, "photos")),
        novel_verified=branch(has_edits, shards(rules.verify.output.table, "photos")),
        test_faces=shards(rules.align.output.table, "test"),
        test_embeddings=shards(rules.embed.output.table, "test"),
        vae_faces=branch(has_edits, shards(rules.align.output.table, "vae_photos", arm=vae_arm)),
    output:
        scores="results/stages/{arm}/frozen_features/{classifiers,[a-z]+}.json",
    params:
        settings=setting(
            "hallucination",
            "paper_lowshot.classifier_steps",
            "paper_lowshot.classifier_learning_rate",
            "seed",
            without=["hallucination.per_face"],
            trials=lambda w: config_of(w).split and methods.trials(config_of(w), w.classifiers),
        ),
        code=code_of("frozen_features"),
    log:
        "results/stages/{arm}/logs/frozen_features/{classifiers}.log",
    conda:
        "../../envs/fewface.yaml"
    resources:
        **growing(mem_mb=3000, runtime=60),
    script:
        "../../workflow_scripts/frozen_features.py"


rule lowshot_report:
    """The paper's tables and figures."""
    input:
        arms=gather(shared(getattr(rules, j.rule).output.scores, **j.wildcards) for j in JOBS),
        base=shards(rules.align.output.table, "reference", arm=FIRST),
        novel=shards(rules.align.output.table, "photos", arm=FIRST),
        sgm=shared(rules.train_backbone.output.record, arm=f"{FIRST}+sgm", backbone="resnet10"),
        resnet50=shared(
            rules.train_backbone.output.record, arm=f"{FIRST}+resnet50", backbone="resnet50"
        ),
    output:
        page=report("results/paper-lowshot/report.html", caption="../captions/paper.rst"),
        tables=expand(
            "results/paper-lowshot/{name}.csv",
            name=["ablation", "gains", "sweep", "larger_set", "validation"],
        ),
    params:
        arms=[job.arm for job in JOBS],
        settings=setting("paper_lowshot", "hallucination.clusters"),
        code=code_of("lowshot_report"),
    log:
        "results/stages/paper-lowshot/logs/lowshot_report.log",
    conda:
        "../../envs/fewface.yaml"
    resources:
        **growing(mem_mb=2000, runtime=10),
    script:
        "../../workflow_scripts/lowshot_report.py"


PUBLISHED = [rules.lowshot_report.output]
