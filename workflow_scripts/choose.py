from fewface.recognize.choice import choose_faces
from fewface.recognize.limits import Limits
from fewface.records import load_record
from fewface.workflow.job import started

with started(snakemake) as job:
    limits = load_record(job.input.limits, Limits)
    choose_faces(job.input.faces, job.input.embeddings, limits, job.output.table)
