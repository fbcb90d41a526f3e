from fewface.evaluate.evaluation import refuse_leaks
from fewface.files import write_json
from fewface.papers.lowshot.frozen import FrozenFeatures, run_frozen
from fewface.runtime.training_loop import Run
from fewface.workflow.job import started

with started(snakemake) as job:
    refuse_leaks(job.input.test_faces, VAE=job.input.vae_faces)
    settings = job.settings
    features = FrozenFeatures(
        base=job.shards("base_", "faces", "embeddings"),
        novel=job.shards("novel_", "faces", "embeddings", "variants", "verified"),
        test=job.shards("test_", "faces", "embeddings"),
        hallucination=settings.hallucination,
        learning_rate=settings.classifier_learning_rate,
        run=Run("train a classifier", settings.classifier_steps, settings.seed, "cpu"),
    )
    write_json(job.output.scores, run_frozen(features, settings.trials))
