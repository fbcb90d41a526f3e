import yaml

from fewface.evaluate.episodes import Episodes, Recipe
from fewface.evaluate.tuning import search
from fewface.files import atomic
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    given, photos = job.given, (job.shards(), job.shards("covered_"))
    episodes = Episodes(*photos, job.backbones, given.settings, given.hallucination, given.seed)
    rows, winner = search(episodes, Recipe(given.kinds, given.verify, given.finetune))
    write_csv(job.result("recipes"), rows)
    with atomic(job.result("winner")) as partial:
        partial.write_text(yaml.safe_dump(winner.overlay(), sort_keys=False))
    job.mark_done()
