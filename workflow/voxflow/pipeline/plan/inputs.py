"""Finding a config's corpus: auditing it, and recognising it again after a move."""

from collections.abc import Collection
from dataclasses import replace

from voxflow.config.corpus import CorpusSettings
from voxflow.config.features import HIGHEST_RATE, WIDEBAND_HZ
from voxflow.config.run import Config
from voxflow.config.study import Study
from voxflow.corpus.audit import audit
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import ClassMap, Inputs, audited, class_map
from voxflow.corpus.utterance import Corpus
from voxflow.pipeline.plan.demos import demo_folder
from voxflow.pipeline.plan.identities import identity_of
from voxflow.pipeline.plan.keys import CodeKeys
from voxflow.pipeline.request import DEMO_NAMES
from voxflow.pipeline.results.workspace import Workspace


def needs_labels(study: Study) -> bool:
    return bool(study.class_profile) or any(system.needs_labels for system in study.systems)


def _audit(
    settings: CorpusSettings,
    classes: ClassMap,
    workspace: Workspace,
    code: CodeKeys,
    *,
    labels: bool,
    rate: int,
    taken: Collection[str] = (),
) -> Inputs:
    cache, key = workspace.caches / "audit.json", code.of("voxflow.corpus.audit", words=True)
    inputs = audited(settings, classes, labels=labels, cache=cache, code=key, used_rate=rate)
    digests, record = (clip.digest for clip in inputs.clips), workspace.caches / "corpora.json"
    inputs.identity = identity_of(settings.path, digests, record=record, taken=taken)
    return inputs


def copies_across(
    first: Inputs, second: Inputs, workspace: Workspace, code: CodeKeys
) -> list[tuple[Clip, Clip]]:
    """Clips of two corpora that share audio, found by auditing the two as one."""
    clips = {("first", str(k)): own for k, own in enumerate(first.clips)}
    clips |= {("second", str(k)): own for k, own in enumerate(second.clips)}
    utterances = [replace(own.utterance, speaker=side, name=k) for (side, k), own in clips.items()]
    both = Corpus(f"{first.corpus.root}+{second.corpus.root}", "two corpora", utterances)
    cache, key = workspace.caches / "audit.json", code.of("voxflow.corpus.audit", words=True)
    groups = audit(both, first.settings, cache=cache, labels=False, known_phones=(), code_key=key).copies
    sides = (
        [[clips[own] for own in group if own[0] == side] for side in ("first", "second")] for group in groups
    )
    return [(ones[0], other) for ones, others in sides if ones for other in others]


def second_corpus(
    settings: CorpusSettings,
    main: Inputs,
    workspace: Workspace,
    code: CodeKeys,
    *,
    labels: bool,
    taken: Collection[str],
) -> Inputs:
    """A background, which shares with the main corpus what is to be done about labels and doubtful files.

    `taken` are the identities of the run's other corpora.
    """
    shared = main.settings.model_dump(
        include={"labels", "phone_set", "skip_bad", "few_narrow_files", "assume_one_speaker"}
    )
    settings = settings.model_copy(update=shared | settings.changed())
    inputs = _audit(settings, main.classes, workspace, code, labels=labels, rate=WIDEBAND_HZ, taken=taken)
    inputs.audit.raise_errors()
    return inputs


def gather_inputs(
    config: Config, workspace: Workspace, code: CodeKeys, *, all_labels: bool = False
) -> Inputs:
    """The audited corpus of a config. Its labels are read if a study needs them, or with `all_labels`."""
    settings = config.corpus
    if settings.path in DEMO_NAMES:
        settings = settings.model_copy(update={"path": str(demo_folder(settings.path, workspace, code))})
    labels = all_labels or any(map(needs_labels, config.selected.values()))
    systems = [system for study in config.selected.values() for system in study.systems]
    named = [name for system in systems for name in system.phone_names]
    classes = class_map(config.phone_classes, settings, named)
    rate = max(system.most_rate or HIGHEST_RATE for system in systems)
    return _audit(settings, classes, workspace, code, labels=labels, rate=rate)
