# voxflow: corpus -> features -> subsets -> models -> scores -> reports. See docs/architecture.md.

from snakemake.utils import min_version

from voxflow.pipeline.snakefile import Launch

min_version("9.27")

# Reads config.yaml, lays --configfile and --config over it, audits the corpus and plans every file.
plan = Launch.of(workflow, config)

# For rules of your own. See docs/reference/own-rules.md.
system_files, system_names = plan.system_files, plan.system_names


rule all:
    name:
        plan.default_rule
    input:
        plan.indexes(),
        [report(path, category=category) for path, category in plan.report_files()],


plan.share_default_rule()


include: "rules/labels.smk"
include: "rules/features.smk"
include: "rules/subsets.smk"
include: "rules/models.smk"
include: "rules/scores.smk"
include: "rules/report.smk"
