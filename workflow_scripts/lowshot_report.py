from fewface.files import read_json
from fewface.papers.lowshot.report import write_lowshot_report
from fewface.papers.lowshot.results import Results
from fewface.workflow.job import started

with started(snakemake) as job:
    given = job.given
    outcomes = list(zip(given.arms, map(read_json, job.paths("arms")), strict=True))
    results = Results(outcomes, given.settings, given.clusters)
    losses = [read_json(path)["losses"] for path in job.paths("extractors")]
    faces = job.paths("base"), job.paths("novel")
    write_lowshot_report(job.result("page"), results, losses, *faces)
    job.mark_done()
