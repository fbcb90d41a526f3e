from fewface.files import write_json
from fewface.papers.lowshot.end_to_end import run_end_to_end
from fewface.workflow.job import started

with started(snakemake) as job:
    given, faces = job.given, map(job.paths, ("base", "novel", "test"))
    run = job.run(f"train {given.backbone.name}", given.settings.most_steps)
    write_json(
        job.output, run_end_to_end(*faces, given.backbone, given.settings, given.copies, run)
    )
