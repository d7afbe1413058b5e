"""Known speakers named and strangers accepted, over many random banks of each size.

    python benchmarks/small_banks.py MANIFEST [--clip SECONDS] [--recipe NAME] [--odd] [--twins]
        [--late N]

Strangers come from the same corpus. Each figure is the mean over banks, and then that of the worst tenth.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np
from conditions import RATE, conditions
from recognition import answers, degraded, samples_of, trials
from remembering import remember_features

from voxflow import Recognizer
from voxflow.base.arrays import Float32
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus

MOST_STRANGER_CLIPS = 60
rng = np.random.default_rng(0)


def summary(shares: Sequence[float], *, worst_is_high: bool) -> str:
    ranked = np.sort(shares)[:: -1 if worst_is_high else 1]
    return f"{100 * ranked.mean():5.1f} ({100 * ranked[: max(1, len(ranked) // 10)].mean():5.1f})"


def bank_of(recipe: str, audio: dict[str, list[Float32]], *, late: int = 0) -> Recognizer:
    recognizer = Recognizer(recipe)
    for number, (name, own) in enumerate(audio.items()):
        if number and number >= len(audio) - late:
            recognizer.prepare()
        recognizer.enroll(name, own, rate=RATE, force=True)
    return recognizer


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest")
    parser.add_argument("--clip", type=float, help="test on clips of this length, not on whole files")
    parser.add_argument("--recipe", default="default")
    parser.add_argument(
        "--odd", action="store_true", help="only speakers that build_outsiders.py passes over"
    )
    parser.add_argument(
        "--twins", action="store_true", help="give one member a second name; count the others"
    )
    parser.add_argument("--late", type=int, default=0, help="add this many members to the trained bank")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2, 3, 5, 12])
    parser.add_argument("--conditions", nargs="+", default=["clean", "telephone band"])
    parser.add_argument("--banks", type=int, default=30)
    options = parser.parse_args()
    remember_features()
    utterances = read_corpus(CorpusSettings(path=options.manifest)).utterances
    names = [*dict.fromkeys(own.speaker for own in utterances)][
        slice(1, None, 2) if options.odd else slice(None)
    ]
    train, test = (
        [own for own in utterances if own.fields["role"] == role and own.speaker in names]
        for role in ("train", "test")
    )
    audio = {name: [samples_of(own) for own in train if own.speaker == name] for name in names}
    speakers, clips = zip(*trials(test, options.clip), strict=True)
    truth, tests = (
        np.array(speakers),
        {name: degraded(clips, conditions([])[name]) for name in options.conditions},
    )
    for size in options.sizes:
        found: dict[str, list[Any]] = {name: [] for name in tests}
        for _ in range(options.banks):
            members = rng.choice(names, size, replace=False).tolist()
            enrolled = {name: audio[name] for name in members}
            known = np.flatnonzero(np.isin(truth, members[1:] if options.twins else members))
            strangers = rng.permutation(np.flatnonzero(~np.isin(truth, members)))[:MOST_STRANGER_CLIPS]
            banks = [bank_of(options.recipe, enrolled, late=options.late)]
            if options.twins:
                first = audio[members[0]]
                banks.append(
                    bank_of(options.recipe, enrolled | {members[0]: first[::2], "twin": first[1::2]})
                )
            for name, heard in tests.items():
                named = [
                    np.mean([own.speaker for own in answers(bank, [heard[k] for k in known])] == truth[known])
                    for bank in banks
                ]
                accepted = [
                    own.speaker is not None for own in answers(banks[-1], [heard[k] for k in strangers])
                ]
                found[name].append((named[-1] - named[0] if options.twins else named[0], np.mean(accepted)))
        for name, shares in found.items():
            named, accepted = np.transpose(shares)
            print(
                f"{size:2} speakers, {name:14}  {'change in ' if options.twins else ''}named "
                f"{summary(named, worst_is_high=False)}  strangers {summary(accepted, worst_is_high=True)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
