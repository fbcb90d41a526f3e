from fewface.backbones.embedding_table import Embedded
from fewface.backbones.limits import same_person_distance
from fewface.files import write_json
from fewface.workflow.job import started

with started(snakemake) as job:
    reference = Embedded.load(job.paths("faces"), job.paths("embeddings"))
    write_json(job.output, {"same_person": same_person_distance(reference, job.backbones)})
