from fewface.papers.softmax import pretrain_softmax
from fewface.records import save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    base, widths = job.shards().load("single"), [pinned.width for pinned in job.backbones]
    save_record(job.output, pretrain_softmax(base, widths, job.given.settings, job.given.seed))
