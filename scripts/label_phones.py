from typing import TYPE_CHECKING

from voxflow.pipeline.stages.job import run_job
from voxflow.pipeline.stages.labels import label_phones

if TYPE_CHECKING:
    from snakemake.script import snakemake

run_job(label_phones, snakemake)
