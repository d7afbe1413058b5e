from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.scores import fit_cohorts

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(fit_cohorts, snakemake)
