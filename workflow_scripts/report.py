from fewface.files import read_json
from fewface.report.page import photo_rows, write_report
from fewface.spreadsheets import write_csv
from fewface.workflow.job import started

with started(snakemake) as job:
    write_csv(job.output.photos, photo_rows(job.shards()))
    write_report(job.output.page, read_json(job.input.metrics), job.shards())
