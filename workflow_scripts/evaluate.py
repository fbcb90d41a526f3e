from fewface.evaluate import evaluation
from fewface.files import read_json, write_json
from fewface.recognize.head import Head
from fewface.recognize.model_file import load_model
from fewface.records import load_record
from fewface.workflow.job import started

with started(snakemake) as job:
    given, model = job.given, load_model(job.path("model"))
    enrolled, test, reference = job.shards(), job.shards("test_"), job.shards("reference_")
    metrics = evaluation.describe_enrolment(model, enrolled, given.folders) | read_json(
        job.path("notes")
    )
    if test.faces:
        evaluation.refuse_leaks(
            test.faces,
            enrolled=enrolled.faces,
            reference=reference.faces,
            VAE=job.paths("vae_faces"),
        )
        head, lost = (
            load_record(job.path("head"), Head),
            metrics["not_enrolled"] if given.is_protocol else [],
        )
        metrics["test"] = evaluation.score_test(model, enrolled, test, lost)
        metrics["shots"] = evaluation.score_shots(
            model, head, enrolled, test, given.shots, given.finetune
        )
    if given.pairs:
        metrics["lfw_pairs"] = evaluation.score_pairs(given.pairs, [enrolled, test, reference])
    write_json(job.result("metrics"), metrics)
    job.mark_done()
