from fewface.recognize.enrolment import finetune_head
from fewface.recognize.head import Head
from fewface.records import load_record, save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    head = load_record(job.input.head, Head)
    save_record(job.output.gallery, finetune_head(head, job.shards(), job.settings.finetune))
