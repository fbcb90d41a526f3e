from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.augment.verification import verify_variants
    from fewface.recognize.limits import Limits
    from fewface.records import load_record

    check = job.settings.verification
    if job.input.limits:
        check = check.or_within(load_record(job.input.limits, Limits).same_person)
    verify_variants(
        job.input.variants,
        job.input.embeddings,
        job.output.table,
        backbones=job.backbones,
        settings=check,
    )
