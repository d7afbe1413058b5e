# voxflow: corpus -> features -> subsets -> models -> scores -> reports. See docs/architecture.md.

from snakemake.utils import min_version

from voxflow.pipeline.snakefile import Launch

min_version("9.27")

# Reads config.yaml, lays --configfile and --config over it, audits the corpus and plans every file.
plan = Launch(workflow, config)


localrules:
    all,


wildcard_constraints:
    job=r"\d+-[0-9a-f]+",


rule all:
    default_target: True
    input:
        plan.indexes(),
        [report(path, category=category) for path, category in plan.report_files()],


include: "rules/labels.smk"
include: "rules/features.smk"
include: "rules/subsets.smk"
include: "rules/models.smk"
include: "rules/scores.smk"
include: "rules/report.smk"


onstart:
    plan.start()


onsuccess:
    plan.succeed()


onerror:
    plan.fail()
