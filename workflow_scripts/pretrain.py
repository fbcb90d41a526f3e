from fewface.recognize.enrolment import pretrain_head
from fewface.records import save_record
from fewface.runtime.network import Hardware
from fewface.workflow.job import started

with started(snakemake) as job:
    cpu = Hardware("cpu", snakemake.threads, one_caller=True)  # too little work to queue for a GPU
    save_record(job.output, pretrain_head(job.shards(), job.backbones, job.given.whitening, cpu))
