from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.subsets import build_subsets

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(build_subsets, snakemake)
