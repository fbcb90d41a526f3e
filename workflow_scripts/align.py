from fewface.faces.face_table import align_photos
from fewface.workflow.job import started

with started(snakemake) as job:
    given = job.given
    photos = given.source.planned_photos(given.state)
    align_photos(
        photos,
        job.output,
        job.method("detector"),
        job.hardware,
        job.detector,
        given.framing,
        given.most_faces,
    )
