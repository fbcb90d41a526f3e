from fewface.files import read_json, write_json
from fewface.papers.lowshot.end_to_end import best_validated, run_end_to_end
from fewface.workflow.job import started

with started(snakemake) as job:
    training = job.settings.train_backbone
    backbone = best_validated(job.settings.entries, list(map(read_json, job.input.validated)))
    scores = run_end_to_end(
        base=job.input.base,
        novel=job.input.novel,
        test=job.input.test,
        backbone=backbone,
        settings=training,
        copies=job.settings.copies,
        run=job.run(f"train {backbone.name}", training.most_steps),
    )
    write_json(job.output.scores, scores)
