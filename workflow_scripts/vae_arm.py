from fewface.files import write_json
from fewface.papers.vae.scoring import Probes
from fewface.papers.vae.softmax import BaseHeads
from fewface.recognize.gallery import Gallery
from fewface.records import load_record
from fewface.workflow.job import started

with started(snakemake) as job:
    settings, probes = (
        job.settings,
        Probes(job.shards(), job.shards("test_", "faces", "embeddings")),
    )
    if job.input.base:
        base = load_record(job.input.base, BaseHeads)
        accuracies = probes.by_softmax(base, settings.kinds, settings.paper_vae, settings.seed)
    elif job.input.gallery:
        accuracies = probes.by_gallery(load_record(job.input.gallery, Gallery))
    else:
        accuracies = probes.by_cosine()
    write_json(job.output.accuracies, accuracies)
