from fewface.files import read_json
from fewface.report.page import photo_rows, write_report
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    write_csv(job.result("photos"), photo_rows(job.shards()))
    write_report(job.result("page"), read_json(job.path("metrics")), job.shards())
    job.mark_done()
