"""Describing the phonetic classes: their durations, variances and spread over VQ clusters."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from voxflow.base.arrays import Float64, Ints
from voxflow.config.base import suggestion
from voxflow.config.study import ClassProfile
from voxflow.evaluation.splits import matches
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.display import plotting
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.wording import counted, percent


@dataclass(slots=True)
class Profile:
    settings: ClassProfile
    classes: list[str]
    seconds: Float64
    """(2, classes): the mean over speakers of their training and test labels."""
    variances: Float64
    """(speakers, classes), of the speakers that `variance_over` picks."""
    speaker: str
    cluster_classes: list[str]
    clusters: Mapping[int, Ints]
    """By codebook size: that speaker's frames, (size, cluster classes)."""


def read_profile(plan: StudyPlan) -> Profile | None:
    """On the first fold of the first condition."""
    settings = plan.study.class_profile
    if not (settings and plan.profiles):
        return None
    division = next(iter(plan.divisions.values()))[0]
    drawn = (
        settings.cluster_speaker if settings.cluster_speaker in plan.profiles else next(iter(plan.profiles))
    )
    seconds, variances, picked = [], [], []
    for speaker, file in plan.profiles.items():
        with file.opened() as stored:
            rows = {name: k for k, name in enumerate(json.loads(stored.text("utterances")))}
            own, roles = stored.array("seconds"), division[speaker]
            seconds.append([own[[rows[clip.name] for clip in clips]].sum(axis=0) for clips in roles])
            variances.append(stored.array("variances"))
            picked.append(
                any(matches(clip.field, settings.variance_over) for clip in roles.train + roles.test)
            )
            if speaker == drawn:
                classes, in_clusters = (
                    json.loads(stored.text(name)) for name in ("classes", "cluster_classes")
                )
                clusters = {size: stored.array(f"clusters_{size}") for size in settings.clusters}
    kept = np.array(variances)[picked if any(picked) else slice(None)]
    return Profile(settings, classes, np.mean(seconds, axis=0), kept, str(drawn), in_clusters, clusters)


def duration_table(profile: Profile) -> Table:
    rows: list[Row] = [
        {"phone_class": name, "train_s": train_s, "test_s": test_s}
        for name, train_s, test_s in zip(profile.classes, *profile.seconds.tolist(), strict=True)
    ]
    return Table(
        "class-durations", "Duration of each class", "Mean seconds per speaker, summed from the labels.", rows
    )


def variance_table(profile: Profile) -> Table:
    rows: list[Row] = []
    for name, column in zip(profile.classes, profile.variances.T, strict=True):
        own = column[np.isfinite(column)]
        if name in profile.cluster_classes:
            rows.append(
                {
                    "phone_class": name,
                    "variance": float(own.mean()) if len(own) else None,
                    "speakers": len(own),
                }
            )
    caption = (
        f"The mean squared distance of a speaker's {profile.settings.features.name} frames to their class "
        f"mean, over all the speaker's files, averaged over {counted(len(profile.variances), 'speaker')}."
    )
    return Table("class-variances", "Variance of each class", caption, rows)


def cluster_blocks(
    profile: Profile, *, name: str = "clusters", title: str = "Classes in VQ clusters"
) -> list[Block]:
    numbers = plotting.class_numbers(profile.cluster_classes)
    colours = {own: plotting.series_style(number)["color"] for own, number in numbers.items()}

    def draw(figure: Figure) -> None:
        legend = [(own, {"color": colour, "marker": "s", "linestyle": ""}) for own, colour in colours.items()]
        columns = min(2, len(profile.clusters))
        heights = [1.15] * -(-len(profile.clusters) // columns)
        grid = plotting.panels(
            figure, heights, columns=columns, count=len(profile.clusters), below_in=0.28, legend=legend
        )
        for axes, (size, counts) in zip(grid, profile.clusters.items(), strict=True):
            shares, width = 100 * counts / np.maximum(counts.sum(axis=0), 1), 0.8 / len(colours)
            for k, colour in enumerate(colours.values()):
                # One outline holds all of a class's bars.
                edges = (np.arange(size)[:, None] + 0.6 + width * np.array([k, k + 1])).ravel()
                axes.stairs(np.outer(shares[:, k], [1, 0]).ravel()[:-1], edges, fill=True, color=colour)
            axes.set_xticks(range(1, size + 1, -(-size // 12)))
            axes.set(title=f"{size} clusters", ylim=(0, 100), yticks=[0, 50, 100], ylabel="% of the class")
            axes.yaxis.grid(True)

    rows: list[Row] = [
        {
            "speaker": profile.speaker,
            "clusters": size,
            "cluster": cluster + 1,
            "phone_class": own,
            "frames": int(counts[cluster, k]),
            "share": percent(counts[cluster, k], int(counts[:, k].sum())),
        }
        for size, counts in profile.clusters.items()
        for cluster in range(size)
        for k, own in enumerate(profile.cluster_classes)
    ]
    caption = (
        f"How each class of {profile.speaker}'s speech frames spreads over a codebook, largest cluster first."
    )
    blocks: list[Block] = [
        Chart(name, title, caption, draw),
        Table(
            name,
            f"{title}: the counts",
            caption,
            rows,
            {"share": "Share of the class (%)", "clusters": "Clusters in the codebook"},
            folded=True,
        ),
    ]
    return blocks


def profile_notes(plan: StudyPlan) -> list[Block]:
    asked = plan.study.class_profile and plan.study.class_profile.cluster_speaker
    if not asked or not plan.profiles or asked in plan.profiles:
        return []
    advice = suggestion(asked, list(plan.profiles)[:20])
    return [
        Note(f"cluster_speaker: there is no `{asked}`, so the first speaker is drawn. {advice}", warning=True)
    ]
