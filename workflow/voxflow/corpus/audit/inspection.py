"""The audit of a corpus: stamp its files, read those that changed, and judge what was found."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import xxhash

from voxflow.audio import AudioFacts, Fingerprint
from voxflow.base.errors import Problem, VoxflowError
from voxflow.base.stamps import Stamp, stamp
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit import conversations, label_findings, language, sessions, sound_findings
from voxflow.corpus.audit.cache import Entries, Memory, load_entries, outwait_clock_tick, save_entries
from voxflow.corpus.audit.copies import Id, find_copies
from voxflow.corpus.audit.examine import LabelFacts, examine_audio, examine_labels, map_files
from voxflow.corpus.audit.summary import summarize
from voxflow.corpus.audit.weak_signs import with_settled_bands
from voxflow.corpus.utterance import Corpus, Utterance
from voxflow.labels.archives import has_archive_suffix, phone_table_beside

_as_row = attrgetter(*(field.name for field in fields(AudioFacts)))
_OF_THE_CORPUS = ("label rate", "no audio", "not English", "several voices", "two voices")
"""Errors that leaving files out does not mend."""


@dataclass(frozen=True, slots=True)
class Audit:
    """What can be used, and what is wrong."""

    utterances: list[Utterance]
    """Those with usable audio, in the corpus's order."""
    facts: dict[Id, AudioFacts]
    stamps: dict[str, Stamp]
    """Of audio and label files, taken before they were read."""
    label_digests: dict[Id, str]
    """Of the parsed intervals, for the utterances whose labels are usable."""
    problems: list[Problem]
    """Errors, then warnings."""
    left_out: list[Problem]
    """The files that `skip_bad` passed over. These are not among `problems`."""
    copies: list[list[Id]]
    """Groups of utterances that share audio, directly or through others, in the corpus's order."""
    phones: dict[Id, str]
    """The known phones in each utterance's labels, with spaces between."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    def raise_errors(self) -> None:
        """Stop with every error at once, if there is any."""
        if errors := self.errors:
            paragraphs = summarize(errors)
            if any(problem.kind not in _OF_THE_CORPUS for problem in errors):
                paragraphs.append("To go on without them, add --skip-bad or set corpus.skip_bad: true.")
            raise VoxflowError("\n\n".join(paragraphs))


def audit(
    corpus: Corpus,
    settings: CorpusSettings,
    *,
    cache: Path | None,
    labels: bool,
    known_phones: Collection[str],
    code_key: str = "",
    copies: bool = True,
    used_rate: int = 16000,
) -> Audit:
    """Check every recording and, with `labels`, its label file or its fitness for automatic labels.

    A new `code_key` empties the cache.
    Without `copies`, `Audit.copies` is empty and no recording is searched for a second voice; a bank has its
    own checks for both. `used_rate` is the highest rate at which the audio will be analysed: rates that
    differ only above it are no finding.
    """
    paths = [u.path for u in corpus.utterances]
    automatic, labels = labels and settings.labels == "auto", labels and settings.labels == "files"
    if labels:
        paths += [u.label_path for u in corpus.utterances if u.label_path]
    stamps = {path: stamp(path) for path in dict.fromkeys(paths)}
    known = load_entries(cache, code_key=code_key)
    learnt: Entries = {}

    facts, fresh, bad = _audio_facts(
        corpus.utterances, fingerprints=copies, stamps=stamps, known=known, learnt=learnt
    )
    usable = [u for u in corpus.utterances if u.id in facts]
    facts, memory = with_settled_bands(usable, facts), Memory(known, learnt)
    groups = []
    if copies:
        groups = find_copies(
            usable,
            facts,
            fresh,
            root=corpus.root,
            stamps=stamps,
            cache=cache,
            code_key=code_key,
            memory=memory,
        )
    problems = sound_findings.find(corpus, usable, facts, copies=groups, used_rate=used_rate)
    if corpus.guessed_sessions:
        problems += sessions.find(corpus, usable, facts, memory=memory)
    if copies and not settings.assume_one_speaker:
        problems += conversations.find(corpus, usable, facts, memory=memory)
    if automatic and not settings.assume_english:
        problems += language.find(corpus, usable, facts, encoding=settings.encoding, memory=memory)
    label_digests: dict[Id, str] = {}
    found: dict[Id, LabelFacts] = {}
    if labels:
        found, unreadable = _label_facts(
            usable, facts, settings, frozenset(known_phones), stamps=stamps, known=known, learnt=learnt
        )
        label_digests, misfits, findings = label_findings.find(
            usable, facts, found, settings, root=corpus.root
        )
        bad += unreadable + misfits
        problems += findings
    if cache is not None and learnt:
        # Read again, as another run may have added its own corpus meanwhile.
        save_entries(cache, load_entries(cache, code_key=code_key) | learnt, code_key=code_key)

    bad = list(dict.fromkeys(bad))  # segments of one recording share its fault
    left_out = [replace(problem, severity="warning") for problem in bad] if settings.skip_bad else []
    problems = problems if settings.skip_bad else bad + problems
    if not usable and (settings.skip_bad or not bad):
        remedy = "Run `voxflow check` on it to see why."
        problems.append(Problem("error", "no audio", corpus.root, "No recording can be used.", remedy))
    problems.sort(key=lambda problem: problem.severity)
    phones = {own: found[own].phones for own in label_digests}
    return Audit(usable, facts, stamps, label_digests, problems, left_out, groups, phones)


def _audio_key(utterance: Utterance) -> str:
    if utterance.span_s is None and utterance.channel is None:
        return utterance.path
    return f"{utterance.path}\0{utterance.span_s}\0{utterance.channel}"


def _audio_facts(
    utterances: list[Utterance],
    *,
    fingerprints: bool,
    stamps: dict[str, Stamp],
    known: Entries,
    learnt: Entries,
) -> tuple[dict[Id, AudioFacts], dict[str, Fingerprint], list[Problem]]:
    """The facts of usable audio, the fingerprints of what was read, by digest, and the faults.

    Failures are not remembered: their cause, such as a network disk, may lie outside the file.
    """
    keys = [_audio_key(u) for u in utterances]
    results: dict[str, AudioFacts | Problem] = {}
    misses = {}
    for key, u in zip(keys, utterances, strict=True):
        entry = known.get(key)
        if entry and tuple(entry[:3]) == stamps[u.path]:
            results[key] = AudioFacts(*entry[3:])
        else:
            misses[key] = u
    examined = examine_audio(list(misses.values()), stamps=stamps, fingerprints=fingerprints)
    fresh = {}
    for (key, u), heard in zip(misses.items(), examined, strict=True):
        if isinstance(heard, Problem):
            results[key] = heard
            continue
        results[key] = heard.facts
        learnt[key] = [*stamps[u.path], *_as_row(heard.facts)]
        if heard.fingerprint is not None:
            fresh[heard.facts.digest] = heard.fingerprint

    facts, bad = {}, []
    for key, u in zip(keys, utterances, strict=True):
        result = results[key]
        if isinstance(result, Problem):
            bad.append(result)
        elif not result.sound_s:
            bad.append(sound_findings.silent(u))
        elif result.talkers_apart:
            bad.append(sound_findings.talkers_apart(u))
        else:
            facts[u.id] = result
    return facts, fresh, bad


def _label_facts(
    utterances: list[Utterance],
    facts: dict[Id, AudioFacts],
    settings: CorpusSettings,
    known_phones: frozenset[str],
    *,
    stamps: dict[str, Stamp],
    known: Entries,
    learnt: Entries,
) -> tuple[dict[Id, LabelFacts], list[Problem]]:
    reading = ascii(
        (settings.model_dump(exclude={"path", "layout", "pattern", "skip_bad"}), sorted(known_phones))
    )
    reading_key = xxhash.xxh3_64_hexdigest(reading.encode())
    found, bad, misses = {}, [], []
    for u in utterances:
        if not u.label_path:
            continue
        # One file may hold the labels of many utterances, which it tells apart by their names.
        key = f"{_audio_key(u)}\0{u.speaker}\0{u.name}"
        state = f"{u.label_path} {stamps[u.label_path]} {facts[u.id].rate} {reading_key}"
        if has_archive_suffix(u.label_path) or u.label_path == settings.label_root:
            state += str(stamp(phone_table_beside(u.label_path)))
        entry = known.get(key)
        if entry and entry[0] == state:
            found[u.id] = LabelFacts(*entry[1:])
        else:
            misses.append((u, key, state))
    outwait_clock_tick(stamps[u.label_path] for u, _, _ in misses if u.label_path)
    examine = partial(examine_labels, settings=settings, known_phones=known_phones)
    examined = map_files(examine, [(u, facts[u.id].rate) for u, _, _ in misses], total_bytes=0)
    for (u, key, state), result in zip(misses, examined, strict=True):
        if isinstance(result, Problem):
            bad.append(result)
        else:
            found[u.id] = result
            learnt[key] = [state, *result]
    return found, bad
