from fewface.faces.face_table import align_photos
from fewface.workflow.job import started

with started(snakemake) as job:
    given = job.given
    align_photos(
        given.source.photos(),
        job.output,
        job.method(),
        job.hardware,
        given.margin,
        given.most_faces,
    )
