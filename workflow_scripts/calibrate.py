from fewface.files import write_json
from fewface.recognize.assessment import calibrate_gallery
from fewface.recognize.gallery import Gallery
from fewface.recognize.head import Head
from fewface.recognize.model_file import Model, save_model
from fewface.records import load_record
from fewface.workflow.job import started

with started(snakemake) as job:
    gallery, head = load_record(job.path("gallery"), Gallery), load_record(job.path("head"), Head)
    gallery, calibration, notes = calibrate_gallery(
        gallery, head, job.shards(), job.given.rate, job.given.reference_doubt
    )
    backbones = [pinned.to_json() for pinned in job.backbones]
    model = Model(gallery, calibration, job.detector.to_json(), backbones, job.given.made_with)
    save_model(job.result("model"), model)
    write_json(job.output, notes)
