from fewface.augment.hallucination import learn_hallucinator
from fewface.backbones.embedding_table import Embedded
from fewface.records import save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    photos = Embedded.load(job.paths("faces"), job.paths("embeddings"))
    run = job.run("train the hallucinator", job.given.settings.steps)
    save_record(
        job.output, learn_hallucinator(photos.vectors, photos.people, job.given.settings, run)
    )
