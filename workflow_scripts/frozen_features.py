from fewface.backbones.training_loop import Run
from fewface.evaluate.evaluation import refuse_leaks
from fewface.files import write_json
from fewface.papers.lowshot.frozen import FrozenFeatures, run_frozen
from fewface.workflow.job import started

with started(snakemake) as job:
    refuse_leaks(job.paths("test_faces"), VAE=job.paths("vae_faces"))
    given, sets = job.given, map(job.shards, ("base_", "novel_", "test_"))
    run = Run("train a classifier", given.steps, given.seed, "cpu")
    features = FrozenFeatures(*sets, given.hallucination, given.learning_rate, run)
    write_json(job.output, run_frozen(features, given.classifiers, given.shots, given.illustrated))
