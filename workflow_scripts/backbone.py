from fewface.backbones.pinning import from_file
from fewface.files import digest, write_json
from fewface.runtime.network import Hardware
from fewface.runtime.weights import origin_of
from fewface.workflow.job import started

with started(snakemake) as job:
    entry, file = job.settings.entry, job.weights_file(job.settings.entry)
    pinned = from_file(entry, file, origin_of(file, entry.download), Hardware("cpu", 1))
    write_json(job.output.record, pinned.to_json() | {"entry": digest(entry)})
