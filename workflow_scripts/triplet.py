from fewface.backbones.preparation import from_network, with_triplets
from fewface.backbones.weights import read_pinned
from fewface.files import write_json
from fewface.workflow.job import started

with started(snakemake) as job:
    (start,), settings = read_pinned(job.paths("start")), job.given.settings
    run = job.run("triplet", settings.steps)
    network, origin = with_triplets(start, job.paths("faces"), job.given.framing, settings, run)
    write_json(job.output, from_network(start.backbone, network, origin, job.hardware).to_json())
