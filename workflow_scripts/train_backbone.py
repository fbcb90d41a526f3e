from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.backbones.preparation import from_scratch, save_trained
    from fewface.files import digest, write_json

    entry, training = job.settings.entry, job.settings.train_backbone
    run = job.run(f"train {entry.name}", training.most_steps)
    trained, origin = from_scratch(
        entry, job.input.faces, framing=job.settings.framing, settings=training, run=run
    )
    pinned = save_trained(
        trained.network, job.output.weights, backbone=entry, origin=origin, hardware=job.hardware
    )
    notes = {"entry": digest(entry), "losses": trained.losses}
    write_json(job.output.record, pinned.to_json() | notes)
