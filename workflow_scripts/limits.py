from fewface.backbones.embedding_table import Embedded
from fewface.backbones.limits import measure_limits
from fewface.records import save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    reference = Embedded.load(job.paths("faces"), job.paths("embeddings"))
    save_record(job.output, measure_limits(reference, job.backbones))
