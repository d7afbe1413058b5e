from typing import TYPE_CHECKING

from voxflow.pipeline.stages.report import write_report

if TYPE_CHECKING:
    from snakemake.script import snakemake

write_report(index=snakemake.output[0], log=snakemake.log[0], threads=snakemake.threads)
