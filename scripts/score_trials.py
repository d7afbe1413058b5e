from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.scores import score_trials

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(score_trials, snakemake)
