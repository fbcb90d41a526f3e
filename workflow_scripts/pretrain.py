from fewface.recognize.enrolment import pretrain_head
from fewface.records import save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    save_record(job.output, pretrain_head(job.shards(), job.backbones, job.given.whitening))
