from fewface.backbones.preparation import from_file
from fewface.files import write_json
from fewface.runtime.network import Hardware
from fewface.workflow.job import started

with started(snakemake) as job:
    pinned = from_file(job.given.backbone, job.given.file, job.given.origin, Hardware("cpu", 1))
    write_json(job.output, pinned.to_json())
