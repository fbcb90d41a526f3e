from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.backbones.preparation import save_trained, with_triplets
    from fewface.files import write_json

    (start,), triplet = job.backbones, job.settings.triplet
    run = job.run("triplet", triplet.steps)
    network, origin = with_triplets(
        start, job.input.faces, framing=job.settings.framing, settings=triplet, run=run
    )
    pinned = save_trained(
        network, job.output.weights, backbone=start.backbone, origin=origin, hardware=job.hardware
    )
    write_json(job.output.record, pinned.to_json())
