from fewface.files import read_json, write_json
from fewface.papers.lowshot.end_to_end import best_validated, run_end_to_end
from fewface.workflow.job import started

with started(snakemake) as job:
    given, faces = job.given, map(job.paths, ("base", "novel", "test"))
    backbone = best_validated(given.backbones, list(map(read_json, job.paths("validated"))))
    run = job.run(f"train {backbone.name}", given.settings.most_steps)
    write_json(job.output, run_end_to_end(*faces, backbone, given.settings, given.copies, run))
