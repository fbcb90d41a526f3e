from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.augment.hallucination import learn_hallucinator
    from fewface.records import save_record

    photos, settings = job.shards("", "faces", "embeddings").photos, job.settings.hallucination
    run = job.run("train the hallucinator", settings.steps)
    save_record(job.output.record, learn_hallucinator(photos.vectors, photos.people, settings, run))
