"""Figures of the method itself: one utterance through the front end, the filter bank, a fitted mixture."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxflow.audio import read_audio
from voxflow.base.arrays import Float32
from voxflow.config.features import FrontEnd
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import ClassMap, Inputs
from voxflow.features import extract, filterbanks
from voxflow.features.framing import Framed, bin_frequencies, place_frames
from voxflow.features.mfcc import Mfcc
from voxflow.labels import Labels
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.display import plotting
from voxflow.report.document import Block, Chart

LONGEST_EXAMPLE_S = 6
_LONGEST_READ_S = 120
_ENVELOPE_POINTS = 700


class Example(NamedTuple):
    """The clip that the report draws."""

    clip: Clip
    labels: Labels


def _audio(clip: Clip, front_end: FrontEnd) -> Float32:
    span_s = clip.span_s
    if clip.duration_s > _LONGEST_READ_S:
        span_s = replace(clip, duration_s=_LONGEST_READ_S, offset_s=clip.offset_s or 0).span_s
    return read_audio(clip.utterance.path, rate=front_end.rate, span_s=span_s, channel=clip.utterance.channel)


def _draw_labels(
    axes: Axes, labels: Labels, classes: ClassMap, colours: dict[str, str], end_s: float
) -> None:
    class_of = {phone: name for name, phones in classes.items() for phone in phones}
    shown = [own for own in zip(labels.starts_s, labels.ends_s, labels.phones, strict=True) if own[0] < end_s]
    faces = [colours.get(class_of.get(phone, ""), "#e6e8eb") for _, _, phone in shown]
    spans = [(start, end - start) for start, end, _ in shown]
    axes.broken_barh(spans, (-1.4, 0.2), facecolors=faces, edgecolor="white", linewidth=0.4)
    for k, (start, end, phone) in enumerate(shown):
        if end_s / 110 < end - start and (start + end) / 2 < end_s:
            axes.text(
                (start + end) / 2, -1.6 - 0.2 * (k % 2), plotting.short(phone, 6), ha="center", fontsize=6
            )


def example_chart(example: Example, plan: StudyPlan, inputs: Inputs) -> Chart:
    front_end = plan.experiments[0].runs[0].enrolment.system.streams[0].features.framer
    whose = "the first system's front end" if front_end.hears_audio else "the default front end"
    front_end = front_end if front_end.hears_audio else FrontEnd.of().for_rates([example.clip.rate])
    (clip, labels), rate = example, front_end.rate
    removing = front_end if isinstance(front_end, Framed) else Mfcc(sample_rate=rate, hop_ms=front_end.hop_ms)
    if removing.silence == "keep":
        removing = removing.model_copy(update={"silence": "remove"})

    def draw(figure: Figure) -> None:
        samples = _audio(clip, front_end)
        features, placed = extract(samples, front_end), place_frames(samples, removing)
        hop, count = round(front_end.hop_ms * rate / 1000), min(len(samples), LONGEST_EXAMPLE_S * rate)
        speech = [name for name in inputs.classes if name != "silence"] if labels.phones else []
        colours = {
            name: plotting.series_style(k)["color"] for name, k in plotting.class_numbers(speech).items()
        }
        legend = [
            (name, {"color": colour, "marker": "s", "linestyle": ""}) for name, colour in colours.items()
        ]
        wave, cepstra = plotting.panels(figure, [1.6 if speech else 1.1, 1.2], below_in=0.42, legend=legend)

        starts = np.arange(0, count, -(-count // _ENVELOPE_POINTS))
        scaled = samples[:count] / (np.abs(samples[:count]).max() or 1)
        low, high = np.minimum.reduceat(scaled, starts), np.maximum.reduceat(scaled, starts)
        loud = np.isin(starts // hop, placed.positions[placed.kept] // hop)
        wave.fill_between(starts / rate, -1, 1, where=~loud, color="#e6e8eb", linewidth=0)
        wave.fill_between(starts / rate, low, high, color="#1f3550", linewidth=0.3)
        wave.set(xlim=(0, count / rate), ylim=(-1.9 if speech else -1.05, 1.05), yticks=[-1, 0, 1])
        wave.set_title("Waveform, on grey where it counts as silence")
        if speech:
            _draw_labels(wave, labels, inputs.classes, colours, count / rate)

        # Each coefficient is standardised, or the first would hide the rest. Dropped frames stay blank.
        frames, columns = features.frames, features.positions // hop
        image = np.full((frames.shape[1], -(-count // hop)), np.nan)
        if len(frames):
            inside = columns < image.shape[1]
            image[:, columns[inside]] = ((frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-9))[
                inside
            ].T
        extent = (0, image.shape[1] * hop / rate, 0.5, len(image) + 0.5)
        cepstra.imshow(
            image,
            "RdBu_r",
            vmin=-3,
            vmax=3,
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        cepstra.set(xlim=(0, count / rate), xlabel="Time (s)", ylabel="Coefficient", yticks=[1, len(image)])
        cepstra.set_title(f"Features ({front_end.name}): red is above a coefficient's mean, blue below")

    silence = f"Silence lies at least {removing.silence_db:g} dB under the reference level"
    if isinstance(front_end, Framed):
        silence += "; this front end keeps it" if front_end.silence == "keep" else ", and the grey is dropped"
    part = f", its first {LONGEST_EXAMPLE_S} s" if clip.duration_s > LONGEST_EXAMPLE_S else ""
    source = "automatic" if inputs.settings.labels == "auto" else "the corpus's own"
    caption = f"{clip.speaker}/{clip.name}{part}, through {whose}. {silence}."
    return Chart(
        "example", "One utterance", caption + (f" Phone labels are {source}." if labels.phones else ""), draw
    )


def _filter_chart(front_end: Mfcc) -> Chart:
    def draw(figure: Figure) -> None:
        scale, bank = plotting.panels(figure, [1.7], columns=2, left_in=0.65)
        hz = bin_frequencies(front_end)
        scale.plot(hz / 1000, front_end.mels(hz), color=plotting.COLOURS[0])
        scale.set(title="The mel scale", xlabel="Frequency (kHz)", ylabel="Mel")
        for k, weights in enumerate(filterbanks.filter_bank(front_end)):
            inside = np.convolve(weights > 0, [1, 1, 1], "same") > 0
            bank.plot(hz[inside] / 1000, weights[inside], color=plotting.COLOURS[k % 2], linewidth=0.7)
        bank.set(
            title=f"{front_end.filters} filters",
            xlabel="Frequency (kHz)",
            ylabel="Weight",
        )

    return Chart(
        "filter-bank", "The mel curve and the filter bank", f"As applied at {front_end.rate} Hz.", draw
    )


def _mixture_charts(plan: StudyPlan) -> list[Chart]:
    experiment = plan.experiments[0]
    enrolment, system = experiment.runs[0].enrolment, experiment.system
    speaker, front_end = enrolment.speakers[0], enrolment.system.streams[0].features
    mixture = enrolment.environments[0].models[0][0].arrays()
    if (
        system.needs_labels
        or system.limit.changed()
        or not front_end.hears_audio
        or not {"weights", "means", "variances"} <= mixture.keys()
    ):
        return []

    def draw(figure: Figure) -> None:
        clips = plan.divisions[experiment.condition][0][speaker].train[:10]
        frames = np.concatenate([extract(_audio(clip, front_end), front_end).frames for clip in clips])
        for k, axes in enumerate(
            plotting.panels(figure, [1.7], columns=2, count=frames.shape[1], left_in=0.65)
        ):
            axes.stairs(*np.histogram(frames[:, k], 40, density=True), fill=True, color="#dfe3e8")
            x = np.linspace(frames[:, k].min(), frames[:, k].max(), 200)[:, None]
            means, variances = mixture["means"][:, k], mixture["variances"][:, k]
            parts = (
                mixture["weights"]
                * np.exp(-((x - means) ** 2) / (2 * variances))
                / np.sqrt(2 * np.pi * variances)
            )
            axes.plot(x, parts, color=plotting.COLOURS[0], linewidth=0.6)
            axes.plot(x, parts.sum(axis=1), color=plotting.COLOURS[1])
            axes.set(xlabel=f"Coefficient {k + 1}", ylabel="Density")

    size = len(mixture["weights"])
    caption = f"The training frames of {speaker} (grey), the {size} Gaussians (blue) and their sum (orange)."
    return [Chart("mixture", "A fitted mixture", caption, draw)]


def method_charts(plan: StudyPlan) -> list[Block]:
    """Of the study's first system."""
    front_end = plan.experiments[0].runs[0].enrolment.system.streams[0].features
    return [
        *([_filter_chart(front_end)] if isinstance(front_end, Mfcc) else []),
        *_mixture_charts(plan),
    ]
