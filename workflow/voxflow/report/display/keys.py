"""Keys to the systems' names and to the report's terms."""

import re
from collections.abc import Iterator, Mapping

from voxflow.config.kinds import Kind
from voxflow.config.system import System
from voxflow.report.analysis.names import CHOSEN
from voxflow.report.document import Key
from voxflow.report.wording import either

ABBREVIATIONS = {
    "AS-norm": "adaptive symmetric score normalisation",
    "c0": "the zeroth cepstral coefficient, which follows loudness",
    "Cllr": "the cost of the log-likelihood ratios",
    "CMC": "cumulative match characteristic",
    "DCF": "detection cost function",
    "DET": "detection error trade-off",
    "EER": "equal error rate",
    "EM": "expectation-maximisation",
    "FFT": "fast Fourier transform",
    "GMM": "Gaussian mixture model",
    "IISc": "Indian Institute of Science",
    "ISI": "Indian Statistical Institute",
    "LBG": "the Linde-Buzo-Gray method of clustering",
    "LDA": "linear discriminant analysis",
    "LFCC": "linear-frequency cepstral coefficients",
    "LPCC": "linear-prediction cepstral coefficients",
    "LTAS": "long-term average spectrum",
    "MAP": "maximum a posteriori adaptation of a background model",
    "MFCC": "mel-frequency cepstral coefficients",
    "minDCF": "the detection cost function at the best threshold",
    "PLDA": "probabilistic linear discriminant analysis",
    "ROC": "receiver operating characteristic",
    "S-norm": "symmetric score normalisation, the mean of Z-norm and T-norm",
    "SA": "TIMIT's two dialect sentences, which every speaker reads",
    "SI": "TIMIT's diverse sentences, each read by one speaker",
    "SNR": "signal-to-noise ratio",
    "SX": "TIMIT's phonetically compact sentences",
    "T-norm": "test normalisation, by the test's scores against other speakers' models",
    "VQ": "vector quantisation",
    "Z-norm": "zero normalisation, by the model's scores on other speakers' speech",
}
_TERMS = {
    "trial": "One decision on one piece of test speech.",
    "enrolled": "An enrolled speaker has a model, which was trained on their training recordings.",
    "frame": "A few hundredths of a second of audio, which give one set of features.",
    "window": "A stretch of test speech of a fixed length. Windows overlap, so they are not independent.",
    "joined": "All of a speaker's test files, taken together as one trial.",
    "interval": "The range in which a figure would probably lie for other speakers of the same kind.",
    "adjusted p": "How often equally good systems would differ this much by chance, allowing for the number "
    "of pairs that were tested. A difference is significant if this is at most {alpha:g}.",
    "target": "In a target trial both sides have the same speaker, and in a non-target trial they do not.",
    "false accept": "A non-target trial that was accepted. A miss is a target trial that was rejected.",
    "embedding": "One vector of numbers that stands for a whole stretch of speech.",
    "background": "Speech from which a system learns what voices are like in general.",
    "fold": "One of several divisions of the data into a part to learn from and a part to test.",
}
_SPELT = {name.casefold(): words for name, words in ABBREVIATIONS.items()} | {
    "gmm": "a Gaussian mixture model",
    "vq": "a vector quantisation codebook",
    "hardmap": "an adapted mixture that gives each frame to one Gaussian",
    "supervector": "the stacked means of an adapted mixture",
    "cosine": "the cosine between embeddings",
    "fbank": "log mel filter bank energies",
    "encoder": "embeddings from a pretrained neural network",
    "files": "read from files that another program made",
    "formants": "formant frequencies",
    "pitch": "the fundamental frequency",
}


def abbreviations_in(text: str) -> dict[str, str]:
    words = set(re.findall(r"[\w-]+", text)) | set(re.findall(r"\w+", text))
    return {short: long for short, long in ABBREVIATIONS.items() if short in words}


def terms_key(text: str, *, confidence: float) -> Key:
    """Of the terms and abbreviations that the text uses."""
    lower = text.casefold()
    terms = {term: own.format(alpha=1 - confidence) for term, own in _TERMS.items() if term in lower}
    spelt = {short: f"{long[0].upper()}{long[1:]}." for short, long in abbreviations_in(text).items()}
    return Key("Terms and abbreviations", terms | spelt)


def _spelt(part: Kind) -> str:
    return _SPELT.get(part.kind, f"the kind “{part.kind}” that the methods describe")


def _limit_meanings(system: System) -> Iterator[tuple[str, str]]:
    limit = system.limit
    if limit.train_s and limit.test_s:
        yield "A/Bs", "Each speaker has at most A seconds of training speech and B seconds of test speech."
    elif limit.train_s or limit.test_s:
        side, words = ("train", "training") if limit.train_s else ("test", "test")
        yield f"{side}<=Ns", f"Each speaker has at most N seconds of {words} speech."
    if limit.equal_among:
        yield (
            "equal",
            "A speaker has the same amount of speech in each of the classes or phones that are compared.",
        )


def _meanings(name: str, system: System) -> Iterator[tuple[str, str]]:
    if system.recipe:
        parts = either((f"{_spelt(own.features)} with {_spelt(own.model)}" for own in system.streams), "and")
        yield system.recipe, f"A ready-made system of voxflow's recognizer: {parts}."
    for stream in () if system.recipe else system.streams:
        for role, part in (("Features", stream.features), ("Model", stream.model)):
            size = f" N is the number of {part.size_setting}." if part.size_setting else ""
            yield f"{part.kind}-N" if size else part.kind, f"{role}: {_spelt(part)}.{size}"
    if system.choose:
        yield CHOSEN, "The model's size was chosen on held-out training files."
    yield from _limit_meanings(system)
    if system.fuse and not system.recipe:
        yield "a+b", "The scores of several streams are summed."
    if "=" in name:
        yield "setting=value", "A setting in which this system differs from the usual one."
    if "norm=" in name:
        yield f"norm={system.norm}", f"Scores are adjusted by {ABBREVIATIONS[f'{system.norm.upper()}-norm']}."
    if "enroll_on=" in name:
        yield (
            "enroll_on=",
            "Names the sets of clean or degraded copies of the training audio that it learns from.",
        )


def names_key(systems: Mapping[str, System]) -> Key:
    meanings = dict(own for name, system in systems.items() for own in _meanings(name, system))
    if classes := [*dict.fromkeys(own.phone_class for own in systems.values() if own.phone_class != "all")]:
        example = ", ".join(classes[:3]) + (", …" if len(classes) > 3 else "")
        meanings[example] = (
            "The system hears only this class of sounds or this phone. Others hear all sounds."
        )
    return Key("How to read the systems' names", meanings)
