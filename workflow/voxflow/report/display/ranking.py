"""Beyond the first guess: short lists (CMC) and accuracy against population size."""

import numpy as np
from matplotlib.figure import Figure

from voxflow.base.arrays import Ints
from voxflow.evaluation.ranks import cumulative_match, population_accuracy
from voxflow.report.analysis.findings import Findings
from voxflow.report.display import plotting
from voxflow.report.document import Block, Chart, Row, Table
from voxflow.report.rough import marked

TOP = (1, 2, 3, 5, 10, 20)
_ROUND = np.outer(10 ** np.arange(6), [1, 2, 5]).ravel()


def _round_sizes(speakers: int) -> Ints:
    return np.append(_ROUND[(_ROUND > 1) & (speakers > _ROUND)], speakers)


def _chart(findings: Findings) -> Chart:
    speakers, shown = len(findings.roster.speakers), plotting.spanning(findings.featured, 6)

    def draw(figure: Figure) -> None:
        legend = [
            (plotting.marked_name(r.entry.name, r.rough), plotting.series_style(k, marker=speakers < 10))
            for k, r in enumerate(shown)
        ]
        cmc, population = plotting.panels(figure, [2.1], columns=2, legend=legend)
        sizes = np.unique(np.geomspace(1, speakers, 80).round().astype(int))
        for result, (_, style) in zip(shown, legend, strict=True):
            ranks = result.tally.ranks
            cmc.plot(np.log(sizes), 100 * cumulative_match(ranks)[sizes - 1], **style)
            population.plot(np.log(sizes[1:]), 100 * population_accuracy(ranks, sizes[1:]), **style)
        # Logarithms on a linear axis draw faster than a logarithmic one.
        ticks = [size for size in _ROUND[:: 1 if speakers < 2000 else 3] if size * 1.7 < speakers] + [
            speakers
        ]
        for axes, own in ((cmc, ticks), (population, [size for size in ticks if size > 1])):
            axes.set_xticks(np.log(own), map(str, own))
        lowest = 100 * shown[-1].tally.rate
        cmc.set(title="Cumulative match characteristic (CMC)", xlabel="Length of the short list, k")
        plotting.percent_axis(cmc, lowest=lowest, label="In the top k (%)")
        population.set(title="Population size", xlabel="Enrolled speakers")
        plotting.percent_axis(population, lowest=lowest)

    some = (
        f", for {len(shown)} systems from the best to the worst"
        if len(shown) < len(findings.featured)
        else ""
    )
    caption = (
        f"On {findings.trials_phrase(shown[0])}{some}. The left panel shows how often the true speaker is "
        "among the k best "
        "guesses. The right panel shows the accuracy to expect if fewer speakers were enrolled, with the "
        "same "
        "models."
    )
    return Chart(
        "ranks", "Short lists and population size", caption, draw, plotting.MARKED if shown[0].rough else ""
    )


def ranking_blocks(findings: Findings) -> list[Block]:
    if not findings.featured:
        return []
    speakers = len(findings.roster.speakers)
    top, sizes = [k for k in TOP if k < speakers], _round_sizes(speakers)
    lists: list[Row] = []
    populations: list[Row] = []
    results = [result for result in findings.results if result.speakers]
    headings = {f"top_{k}": f"In the top {k} (%)" for k in top} | {
        f"of_{n}": f"Among {n:,} speakers (%)" for n in sizes
    }
    for result in results:
        matched, rates = cumulative_match(result.tally.ranks), population_accuracy(result.tally.ranks, sizes)
        lists.append(result.key() | {f"top_{k}": marked(100 * matched[k - 1], result.rough) for k in top})
        populations.append(
            result.key()
            | {f"of_{n}": marked(100 * rate, result.rough) for n, rate in zip(sizes, rates, strict=True)}
        )

    def table(name: str, title: str, caption: str, rows: list[Row]) -> Table:
        values = list(rows[0])[3:]
        kept = [row for row, result in zip(rows, results, strict=True) if not result.withheld]
        return Table(
            name,
            title,
            caption,
            rows,
            headings,
            findings.key_columns() + values,
            kept,
            folded=True,
            shaded=values,
        )

    return [
        _chart(findings),
        table("top-k", "Short lists", "How often the true speaker is among the best few guesses.", lists),
        table(
            "population",
            "Accuracy against population size",
            "The accuracy to expect if only that many speakers were enrolled.",
            populations,
        ),
    ]
