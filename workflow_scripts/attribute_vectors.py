from fewface.augment.attribute_stage import learn_attributes
from fewface.records import save_record
from fewface.workflow.job import started

with started(snakemake) as job:
    found = learn_attributes(
        job.paths("faces"), job.path("vae"), job.given.labels, job.hardware.device
    )
    save_record(job.output, found)
