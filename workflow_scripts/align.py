from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.faces.face_table import align_photos
    from fewface.photos.photo_set import Shard

    shard: Shard = job.params.photos
    align_photos(
        shard.photos(),
        job.output.table,
        method=job.method(job.input.detector),
        hardware=job.hardware,
        detector=job.detector,
        framing=job.settings.framing,
        most_faces=job.settings.most_faces,
    )
