from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.faces.face_table import align_photos
    from fewface.photos.photo_set import Shard
    from fewface.photos.unpacking import fetch_dataset

    shard: Shard = job.params.photos
    if shard.photo_set.dataset:
        fetch_dataset(shard.photo_set.dataset)  # the cache may have been emptied since
    align_photos(
        shard.photos(),
        job.output.table,
        method=job.method(job.input.detector),
        hardware=job.hardware,
        detector=job.detector,
        framing=job.settings.framing,
        most_faces=job.settings.most_faces,
    )
