from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.models import train_models

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(train_models, snakemake)
