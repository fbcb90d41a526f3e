from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.papers.vae.softmax import pretrain_softmax
    from fewface.records import save_record

    base = job.shards("", "faces", "embeddings").load("single")
    widths = [pinned.width for pinned in job.backbones]
    heads = pretrain_softmax(base, widths, job.settings.paper_vae, job.settings.seed)
    save_record(job.output.heads, heads)
