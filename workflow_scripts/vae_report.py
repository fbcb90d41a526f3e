from fewface.papers.vae.report import write_paper_report
from fewface.workflow.job import started

with started(snakemake) as job:
    settings = job.settings
    write_paper_report(
        job.output.page,
        enrolled=job.shards(),
        arms=list(zip(job.params.rows, job.input.arms, strict=True)),
        vaes=(job.input.vae, job.input.pixel_vae),
        attributes=job.input.attributes,
        note=f"Backbone {' + '.join(settings.backbone)}, {settings.steps} VAE steps, strengths "
        f"{', '.join(map(str, settings.strengths))}. Intervals are 95%, over seeds.",
    )
