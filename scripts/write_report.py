from typing import TYPE_CHECKING

from voxflow.pipeline.stages.report import write_report

if TYPE_CHECKING:
    from snakemake.script import snakemake

write_report(snakemake)
