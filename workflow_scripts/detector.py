from fewface.faces.pinning import pin_detector
from fewface.files import digest, write_json
from fewface.runtime.network import Hardware
from fewface.workflow.job import started

with started(snakemake) as job:
    entry = job.settings.entry
    pinned = pin_detector(entry.name, job.weights_file(entry), Hardware("cpu", 1))
    write_json(job.output.record, {"pinned": pinned.to_json(), "entry": digest(entry)})
