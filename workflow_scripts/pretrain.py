from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.recognize.enrolment import pretrain_head
    from fewface.records import save_record
    from fewface.runtime.network import Hardware

    cpu = Hardware("cpu", snakemake.threads, one_caller=True)  # too little work to queue for a GPU
    reference = job.shards("", "faces", "embeddings", "variants", "verified")
    save_record(
        job.output.head, pretrain_head(reference, job.backbones, job.settings.whitening, cpu)
    )
