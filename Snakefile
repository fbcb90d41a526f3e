from snakemake.utils import min_version

from fewface.workflow.plan import plan_or_exit
from fewface.workflow.summary import summarise

min_version("9.10")

# config.yaml holds the defaults. The plan validates them with any overrides, and works out each
# step's inputs, its slice of the config, and the fingerprint in its output's name.
plan = plan_or_exit(config)
config.update(plan.for_every_job())


report: "rules/captions/workflow.rst"


wildcard_constraints:
    step=r"[^/]+",


rule all:
    input:
        plan.targets,
        plan.results,
    default_target: True


include: "rules/common.smk"
include: "rules/fetch.smk"
include: "rules/align.smk"
include: "rules/backbone.smk"
include: "rules/embed.smk"
include: "rules/train_vae.smk"
include: "rules/attribute_vectors.smk"
include: "rules/generate.smk"
include: "rules/verify.smk"
include: "rules/finetune.smk"
include: f"rules/experiments/{plan.config.experiment}.smk"


# With nothing to do there is no `onsuccess`, yet an abandoned run may have left faces behind.
if workflow.is_main_process and not workflow.output_settings.dryrun and plan.is_complete():
    plan.sweep()


onsuccess:
    plan.sweep()
    print(summarise(plan.config))
