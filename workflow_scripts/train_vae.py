from fewface.workflow.job import started

with started(snakemake) as job:
    from fewface.augment.vae_stage import learn_vae

    training = job.settings.train_vae
    run = job.run("train the VAE", training.steps)
    learn_vae(
        job.input.faces, job.output.weights, backbone=job.backbones[0], settings=training, run=run
    )
