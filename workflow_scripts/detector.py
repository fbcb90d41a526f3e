from fewface.faces.pinning import pin_detector
from fewface.files import write_json
from fewface.runtime.network import Hardware
from fewface.workflow.job import started

with started(snakemake) as job:
    pinned = pin_detector(job.given.name, job.given.file, Hardware("cpu", 1))
    write_json(job.output, pinned.to_json())
