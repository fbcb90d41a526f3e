from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.augment.attribute_stage import learn_attributes
    from fewface.records import save_record

    labels = job.params.labels and job.params.labels[0]
    found = learn_attributes(job.input.faces, job.input.vae, labels, job.hardware.device)
    save_record(job.output.record, found)
