"""What a command in Kaldi's `wav.scp` would decode. Commands are only ever read, never run."""

import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

from voxflow.base.errors import VoxflowError

_STANDARD = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")


class Decoding(NamedTuple):
    path: str
    channel: int | None = None
    """Counted from 1."""
    mixed: bool = False
    """Whether the channels are mixed down to one."""
    resampled: bool = False


class _NotPlain(Exception):
    """Holds the word that does more than decode, or is not known."""


def understand(command: str, *, where: str) -> Decoding:
    """The file and the channel behind decoders joined by `|`."""
    try:
        first, *later = (_stage(words) for words in _stages(command))
        if first.path in _STANDARD:
            raise _NotPlain(first.path)
        for stage in later:
            is_mono = first.mixed or first.channel is not None
            if stage.path not in _STANDARD or (is_mono and stage.channel not in (None, 1)):
                raise _NotPlain(stage.path)
            source = first if is_mono else stage
            first = Decoding(first.path, source.channel, source.mixed, first.resampled or stage.resampled)
    except _NotPlain as error:
        raise VoxflowError(
            f"{where}: commands are never run, and because of {str(error)[:60]!r} this one does "
            f"more than decode a file with {', '.join(_PROGRAMS)}. Save its output as a file, and "
            "give that file's path."
        ) from None
    return first


def _stages(command: str) -> list[list[str]]:
    lexer = shlex.shlex(re.sub(r"\s2>\s*/dev/null", "", command), posix=True, punctuation_chars="|&;<>`")
    lexer.whitespace_split, lexer.commenters = True, ""
    stages: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word == "|":
                stages.append([])
            elif not word.strip("|&;<>`") or "$(" in word:
                raise _NotPlain(word)
            else:
                stages[-1].append(word)
    except ValueError:  # a quote that is never closed
        raise _NotPlain(command) from None
    if stages.pop() or not stages or not all(stages):
        raise _NotPlain("|")
    return stages


def _stage(words: list[str]) -> Decoding:
    program = _PROGRAMS.get(words[0].rpartition("/")[2])
    if program is None:
        raise _NotPlain(words[0])
    return program(words[1:])


def _split(words: list[str], *, flags: str, valued: str) -> tuple[dict[str, str], list[str]]:
    """The options with their values, and the other words. Both kinds of option are given as patterns."""
    options, others = {}, []
    rest = iter(words)
    for word in rest:
        if word == "-" or not word.startswith("-"):
            others.append(word)
        elif match := re.fullmatch(rf"({valued})(?:=?(\d.*)|=(.+))?", word):
            options[match[1]] = match[2] or match[3] or next(rest, "")
        elif not re.fullmatch(flags, word):
            raise _NotPlain(word)
    return options, others


def _only(words: list[str]) -> str:
    if len(words) != 1:
        raise _NotPlain(" ".join(words[1:]))
    return words[0]


def _channel(number: str, *, first: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", number) or int(number) < first:
        raise _NotPlain(number)
    return int(number) - first + 1


def _cat(words: list[str]) -> Decoding:
    return Decoding(_only(words))


def _flac(words: list[str]) -> Decoding:
    flags = r"-[cdsfF]+|--(decode|stdout|silent|totally-silent|force)"
    return Decoding(_only(_split(words, flags=flags, valued="-o")[1]))


def _sph2pipe(words: list[str]) -> Decoding:
    options, files = _split(words, flags="-[pua]", valued="-[fc]")
    return Decoding(_only(files), _channel(options["-c"]) if "-c" in options else None)


def _sox(words: list[str]) -> Decoding:
    """`sox [options] INPUT [options] - [effects]`."""
    if "-" not in words:
        raise _NotPlain(" ".join(words[-1:]))
    output = len(words) - 1 - words[::-1].index("-")
    if words[output - 1 : output] == ["remix"]:  # `remix -` mixes all channels
        return _sox([*words[: output - 1], "channels", "1", *words[output + 1 :]])
    options, files = _split(
        words[:output],
        flags=r"-[qRDGLBs]|-V\d?|--(no-dither|no-show-progress|ignore-length)",
        valued=r"-[trcbe]|--(?:type|rate|channels|bits|encoding|endian)",
    )
    if "raw" in words[:output]:
        raise _NotPlain("raw")
    effects = " ".join(words[output + 1 :])
    plain = r"remix (\d+(?:[-,]\d+)*)|channels 1|rate(?: -[a-zA-Z])* [\d.]+k?|dither(?: -s)?"
    if other := re.sub(rf"(?:{plain})(?= |$)", "", effects).strip():
        raise _NotPlain(other)
    remix = re.search(r"remix (\S+)", effects)
    return Decoding(
        _only(files),
        _channel(remix[1]) if remix and remix[1].isdecimal() else None,
        mixed=bool(remix) or "channels" in effects or "1" in (options.get("-c"), options.get("--channels")),
        resampled="rate" in effects or "-r" in options or "--rate" in options,
    )


def _ffmpeg(words: list[str]) -> Decoding:
    options, outputs = _split(
        words,
        flags=r"-(y|vn|nostdin|nostats|hide_banner|bitexact)",
        valued=r"-(?:i|f|v|loglevel|ar|ac|ab|acodec|c:a|codec:a|b:a|sample_fmt|threads|af|filter:a|map_channel)",
    )
    if words.count("-i") != 1 or words.count("-map_channel") > 1 or _only(outputs) not in _STANDARD:
        raise _NotPlain(" ".join(words))
    channel = None
    if mapped := options.get("-map_channel"):
        channel = _channel(mapped.removeprefix("0.0."), first=0)
    if chosen := options.get("-af") or options.get("-filter:a"):
        pan = re.fullmatch(r"pan=(?:mono|1c)\|(?:c0|FC)=(?:c(\d+)|(FL|FR))", chosen.replace(" ", ""))
        if pan is None:
            raise _NotPlain(chosen)
        channel = _channel(pan[1], first=0) if pan[1] else {"FL": 1, "FR": 2}[pan[2]]
    return Decoding(options.get("-i", "-"), channel, options.get("-ac") == "1", "-ar" in options)


_PROGRAMS: dict[str, Callable[[list[str]], Decoding]] = {
    "sph2pipe": _sph2pipe,
    "flac": _flac,
    "sox": _sox,
    "ffmpeg": _ffmpeg,
    "cat": _cat,
}
