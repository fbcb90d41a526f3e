from fewface.papers.vae_report import write_paper_report
from fewface.workflow.job import started

with started(snakemake) as job:
    arms = list(zip(job.given.rows, job.paths("arms"), strict=True))
    vaes, attributes = tuple(job.paths("vaes")), job.path("attributes")
    write_paper_report(job.result("page"), job.shards(), arms, vaes, attributes, job.given.note)
    job.mark_done()
