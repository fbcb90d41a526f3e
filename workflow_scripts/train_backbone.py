from fewface.backbones.preparation import from_network, from_scratch
from fewface.files import write_json
from fewface.workflow.job import started

with started(snakemake) as job:
    backbone, settings = job.given.backbone, job.given.settings
    run = job.run(f"train {backbone.name}", settings.most_steps)
    trained, origin = from_scratch(backbone, job.paths("faces"), job.given.framing, settings, run)
    pinned = from_network(backbone, trained.network, origin, job.hardware)
    write_json(job.output, pinned.to_json() | {"losses": trained.losses})
