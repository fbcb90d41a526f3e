from fewface.augment.vae_stage import learn_vae
from fewface.workflow.job import started

with started(snakemake) as job:
    run = job.run("train the VAE", job.given.settings.steps)
    learn_vae(job.paths("faces"), job.backbones[0], job.given.settings, run, job.output)
