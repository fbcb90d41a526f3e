import sys

from fewface.augment.kinds import KINDS

PICTURED = {"kinds": tuple(kind for kind in KINDS if kind != "hallucination"), "picture_side": 0}
OVERLAYS["every-kind"] = {"generate": PICTURED, "first_photos": (sys.maxsize, None)}
OVERLAYS["episodes"] = {"first_photos": (settings.tune.photos, settings.tune.distractors)}
BOTH_COVERS = "{arm}+covered-eyes-mouth"


rule tune:
    """Compare recipes on the reference people, and write the winner as a config overlay."""
    input:
        faces=shards(rules.align.output.table, "repeated"),
        embeddings=shards(rules.embed.output.table, "repeated"),
        variants=shards(rules.generate.output.table, "repeated", arm="{arm}+every-kind+episodes"),
        verified=shards(rules.verify.output.table, "repeated", arm="{arm}+every-kind+episodes"),
        cohort_faces=shards(rules.align.output.table, "reference"),
        cohort_embeddings=shards(rules.embed.output.table, "reference"),
        cohort_variants=shards(rules.generate.output.table, "reference", arm=BOTH_COVERS),
        cohort_verified=shards(rules.verify.output.table, "reference", arm=BOTH_COVERS),
        bare_faces=shards(rules.align.output.table, "bare_photos"),
        bare_embeddings=shards(rules.embed.output.table, "bare_photos"),
        bare_variants=shards(rules.generate.output.table, "bare_photos", arm="{arm}+every-kind"),
        bare_verified=shards(rules.verify.output.table, "bare_photos", arm="{arm}+every-kind"),
        covered_faces=shards(rules.align.output.table, "covered_photos"),
        covered_embeddings=shards(rules.embed.output.table, "covered_photos"),
        limits=shared(rules.limits.output.record),
        backbones=backbones(),
    output:
        recipes="results/tune/recipes.csv",
        winner="results/tune/winner.yaml",
    params:
        settings=setting("tune", "generate.kinds", "hallucination", "verify", "finetune", "seed"),
        code=code_of("tune"),
    log:
        "results/stages/recognizer/logs/tune.log",
    conda:
        "../envs/fewface.yaml"
    threads: 4
    resources:
        **growing(mem_mb=4000, runtime=60),
    script:
        "../workflow_scripts/tune.py"
