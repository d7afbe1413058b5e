"""How many planted mistakes enrolment catches, and how many honest speakers it stops.

    python benchmarks/enrolment_mistakes.py MANIFEST [--recipe NAME] [--odd] [--more] [--telephone]

Each trial adds one speaker's training rows to a bank of four others.
"""

import argparse
from collections import defaultdict
from itertools import chain

import numpy as np
from conditions import RATE, room, telephone_band, white_noise
from recognition import degraded, samples_of
from remembering import remember_features

from voxflow import Recognizer, VoxflowError
from voxflow.base.arrays import Float32
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus

LEAST_TRIALS = 40
rng = np.random.default_rng(0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest")
    parser.add_argument("--recipe", default="default")
    parser.add_argument(
        "--odd", action="store_true", help="only speakers that build_outsiders.py passes over"
    )
    parser.add_argument("--more", action="store_true", help="also try short, joined and degraded audio")
    parser.add_argument("--telephone", action="store_true", help="all audio has a telephone's band")
    options = parser.parse_args()
    remember_features()
    audio: dict[str, dict[str, list[Float32]]] = defaultdict(lambda: defaultdict(list))
    for own in read_corpus(CorpusSettings(path=options.manifest)).utterances:
        clean = [samples_of(own)]
        heard = degraded(clean, telephone_band) if options.telephone else clean
        audio[own.speaker][own.fields["role"]] += heard
    names, stopped = list(audio)[slice(1, None, 2) if options.odd else slice(None)], defaultdict(list)
    for name in names * -(-LEAST_TRIALS // len(names)):
        outsider, *members = rng.choice([own for own in names if own != name], 5, replace=False).tolist()
        (first, *rest), theirs = audio[name]["train"], audio[outsider]["train"]
        foreign = theirs[rng.integers(len(theirs))]
        cases = {
            "honest": [first, *rest],
            "honest, with the test rows": [first, *rest, *audio[name]["test"]],
            "somebody else's recording": [first, *rest, foreign],
            "two people's recordings": [first, *rest, *theirs],
            "two voices in a recording": [np.concatenate([first, foreign]), *rest],
            "a member's test rows under a second name": audio[members[0]]["test"],
        }
        if options.more:
            later = audio[name]["test"][:1]
            cases |= {
                "honest, two recordings": [first, *later],
                "honest, all in one recording": [np.concatenate([first, *rest])],
                "a conversation": [np.concatenate([*chain(*zip([first, *rest], theirs, strict=False))])],
            }
            for how in (telephone_band, white_noise, room):
                cases[f"honest, and a test row with {how.__name__}"] = [first, *rest, *degraded(later, how)]
        recognizer = Recognizer(options.recipe)
        for member in members:
            recognizer.enroll(member, audio[member]["train"], rate=RATE, force=True)
        for case, recordings in cases.items():
            try:
                recognizer.enroll(name, recordings, rate=RATE)
                recognizer.remove(name)
                stopped[case].append(False)
            except VoxflowError:
                stopped[case].append(True)
    for case, outcomes in stopped.items():
        print(f"{case}: {sum(outcomes)} of {len(outcomes)} stopped")


if __name__ == "__main__":
    main()
