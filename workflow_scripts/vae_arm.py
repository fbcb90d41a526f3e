from fewface.files import write_json
from fewface.papers.softmax import BaseHeads
from fewface.papers.vae_arms import Probes
from fewface.recognize.gallery import Gallery
from fewface.records import load_record
from fewface.workflow.job import started

with started(snakemake) as job:
    given, probes = job.given, Probes(job.shards(), job.shards("test_"))
    if given.system == "cosine":
        accuracies = probes.by_cosine()
    elif given.system == "fewface":
        accuracies = probes.by_gallery(load_record(job.path("gallery"), Gallery))
    else:
        base = load_record(job.path("base"), BaseHeads)
        accuracies = probes.by_softmax(base, given.kinds, given.settings, given.seed)
    write_json(job.output, accuracies)
