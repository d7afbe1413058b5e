from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.profiles import profile_classes

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(profile_classes, snakemake)
