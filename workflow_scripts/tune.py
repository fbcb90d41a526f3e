import yaml

from fewface.evaluate.episodes import Episodes
from fewface.evaluate.recipes import Recipe
from fewface.evaluate.tuning import search
from fewface.files import atomic
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    given = job.given
    episodes = Episodes(
        players=job.shards(),
        cohort=job.shards("cohort_"),
        bare=job.shards("bare_"),
        covered=job.shards("covered_"),
        backbones=job.backbones,
        same_person=job.limits.same_person,
        settings=given.settings,
        hallucination=given.hallucination,
        seed=given.seed,
    )
    rows, winner = search(episodes, Recipe(given.kinds, given.verify, given.finetune))
    write_csv(job.result("recipes"), rows)
    with atomic(job.result("winner")) as partial:
        partial.write_text(yaml.safe_dump(winner.overlay(), sort_keys=False))
    job.mark_done()
