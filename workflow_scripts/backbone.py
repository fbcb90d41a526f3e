from fewface.backbones.pinning import from_file
from fewface.files import write_json
from fewface.runtime.network import Hardware
from fewface.runtime.weights import origin_of
from fewface.workflow.job import started

with started(snakemake) as job:
    backbone, file = job.given.backbone, job.given.file
    pinned = from_file(backbone, file, origin_of(file, backbone.download), Hardware("cpu", 1))
    write_json(job.output, pinned.to_json())
