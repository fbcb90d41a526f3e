import yaml

from fewface.evaluate.episodes import Episodes
from fewface.evaluate.recipes import Recipe
from fewface.evaluate.tuning import search
from fewface.files import atomic
from fewface.recognize.limits import Limits
from fewface.records import load_record
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    settings, tables = job.settings, ("faces", "embeddings", "variants", "verified")
    episodes = Episodes(
        players=job.shards("", *tables),
        cohort=job.shards("cohort_", *tables),
        bare=job.shards("bare_", *tables),
        covered=job.shards("covered_", "faces", "embeddings"),
        backbones=job.backbones,
        same_person=load_record(job.input.limits, Limits).same_person,
        settings=settings.tune,
        hallucination=settings.hallucination,
        seed=settings.seed,
    )
    rows, winner = search(episodes, Recipe(settings.kinds, settings.verify, settings.finetune))
    write_csv(job.output.recipes, rows)
    with atomic(job.output.winner) as partial:
        partial.write_text(yaml.safe_dump(winner.overlay(), sort_keys=False))
