from typing import TYPE_CHECKING

from voxflow.pipeline.stages.features import extract_features
from voxflow.pipeline.stages.job import run_job

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(extract_features, snakemake)
