"""Published TIMIT protocols, each with one printed figure for a system that is not ours."""

from voxflow.config.segment import FILE
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.display.papers.printed import Context
from voxflow.report.document import Block, Row, Table


def _comparison(
    context: Context, *, source: str, system: str, speakers: int, printed: float, remark: str
) -> Table:
    findings = context.findings
    rows: list[Row] = [
        result.key()
        | {"speakers": len(findings.roster.speakers)}
        | result.figures()
        | {"printed_speakers": speakers, "printed": printed if result.segment == FILE else None}
        | context.comparable
        for result in findings.results
    ]
    caption = f"With {interval_words(findings)}. The printed figure is for {system}. {remark}"
    shown = [*findings.key_columns(), "speakers", *FIGURES, "printed_speakers", "printed"]
    return Table(
        "published",
        f"Beside {source}",
        context.caption(caption),
        rows,
        {"printed": "Printed accuracy (%)", "printed_speakers": "Printed speakers"},
        shown,
    )


def reynolds(context: Context) -> list[Block]:
    system, remark = "32 diagonal Gaussians on mel cepstra", "Which two sentences it held out is unconfirmed."
    return [
        _comparison(
            context, source="Reynolds (1995)", system=system, speakers=630, printed=99.5, remark=remark
        )
    ]


def sincnet(context: Context) -> list[Block]:
    source, remark = "Ravanelli and Bengio (2018)", "Only the protocol is shared with the systems here."
    system = "SincNet, a neural network on the waveform"
    return [_comparison(context, source=source, system=system, speakers=462, printed=99.15, remark=remark)]
