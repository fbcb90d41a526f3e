from fewface.files import read_json
from fewface.papers.lowshot.report import write_lowshot_report
from fewface.papers.lowshot.results import Results
from fewface.workflow.job import started

with started(snakemake) as job:
    outcomes = list(zip(job.params.arms, map(read_json, job.input.arms), strict=True))
    write_lowshot_report(
        job.output.page,
        Results(outcomes, job.settings.paper_lowshot, job.settings.clusters),
        losses=[read_json(path)["losses"] for path in (job.input.sgm, job.input.resnet50)],
        base=job.input.base,
        novel=job.input.novel,
    )
