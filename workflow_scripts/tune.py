import yaml

from fewface.evaluate.tuning import Episodes, Recipe, search
from fewface.files import atomic
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    given = job.given
    episodes = Episodes(
        job.shards(), job.shards("covered_"), job.backbones, given.settings, given.seed
    )
    rows, winner = search(
        episodes, Recipe(given.kinds, given.verify, given.finetune), given.offered
    )
    write_csv(job.result("recipes"), rows)
    with atomic(job.result("winner")) as partial:
        partial.write_text(yaml.safe_dump(winner.overlay(), sort_keys=False))
    job.mark_done()
