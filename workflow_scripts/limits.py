from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.backbones.embedding_table import Embedded
    from fewface.recognize.limits import measure_limits
    from fewface.records import save_record

    reference = Embedded.load(job.input.faces, job.input.embeddings)
    save_record(job.output.record, measure_limits(reference, job.backbones))
