"""Plain errors from a user's own kind: where its code failed, and what it gave that nothing could use."""

import functools
import inspect
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from voxflow.base.errors import VoxflowError

_CALLED = (
    *("describe", "effective", "width", "extract", "framer", "embed_piece", "cost_s", "located", "signature"),
    *("train", "train_background", "scorer", "frame_scorer", "vector_scorer", "cost"),
)
Plainly = Callable[[], AbstractContextManager[None]]


class _UnusableError(Exception):
    """Its text is what a method must give."""


@contextmanager
def plain_errors(path: Path, files: Collection[str], what: str = "it") -> Iterator[None]:
    """Names the last line in `files` that an error passed. Python's callers still get its traceback."""
    try:
        yield
    except VoxflowError:
        raise
    except _UnusableError as error:
        raise VoxflowError(f"{path}: {what} must give {error}. Correct the module.") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{own.filename}, line {own.lineno}" for own in frames if own.filename in files]
        text = str(error).strip().partition("\n")[0].rstrip(".")
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places, text = [f"{error.filename}, line {error.lineno}"], error.msg
        where = places[-1] if places else path
        raise VoxflowError(
            f"{where}: {what} failed with {type(error).__name__}: {text}. Correct the module."
        ) from error


def _numbers(given: Any, shape: tuple[int, ...], what: str) -> Any:
    array = np.asarray(given)
    if array.shape != shape or array.dtype.kind not in "fiu":
        raise _UnusableError(f"{what} as numbers of the shape {shape}, not {array.dtype} of {array.shape}")
    if not np.isfinite(array).all():
        raise _UnusableError(f"finite {what}, without NaN")
    return array


def _features(found: Any, front_end: Any) -> Any:
    if not hasattr(found, "positions"):
        raise _UnusableError(f"`Features(frames, positions)`, not {type(found).__name__}")
    rows = len(found.positions if found.ranges is None else found.ranges)
    frames = _numbers(
        found.frames if rows else np.empty((0, front_end.width)), (rows, front_end.width), "frames"
    )
    positions = np.round(_numbers(found.positions, (len(found.positions),), "positions")).astype(np.int64)
    if (np.diff(positions, prepend=-1) <= 0).any():
        raise _UnusableError("rising positions, counted in samples")
    return found._replace(frames=np.ascontiguousarray(frames, np.float32), positions=positions)


def _arrays(found: Any) -> Any:
    if not isinstance(found, dict) or any(np.asarray(own).dtype.kind not in "fiub" for own in found.values()):
        raise _UnusableError("a dict of arrays of numbers")
    return {name: np.asarray(own) for name, own in found.items()}


def _span_scorer(score: Any, speakers: int, plainly: Plainly) -> Any:
    def checked(frames: Any, blocks: Any) -> Iterator[Any]:
        with plainly():
            found = iter(score(frames, blocks))
        for spans in blocks:
            with plainly():
                scores = _numbers(next(found), (speakers, len(spans)), "each block's scores")
            yield scores

    return checked


def _row_scorer(score: Any, speakers: int, plainly: Plainly) -> Any:
    def checked(rows: Any) -> Any:
        with plainly():
            return _numbers(score(rows), (speakers, len(rows)), "scores")

    return checked


def _checked(name: str, found: Any, arguments: list[Any], plainly: Plainly) -> Any:
    if name == "extract":
        return _features(found, arguments[0])
    if name == "embed_piece":
        return _numbers(found, (arguments[0].width,), "an embedding")
    if name in ("train", "train_background"):
        return _arrays(found)
    if name.endswith("scorer"):
        return (_span_scorer if name == "scorer" else _row_scorer)(found, len(arguments[1]), plainly)
    if name == "describe" and not (isinstance(found, str) and found):
        raise _UnusableError("a sentence for the methods text")
    return found


def _guarded(function: Any, name: str, plainly: Plainly) -> Any:
    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        with plainly():
            return _checked(name, function(*arguments, **named), [*arguments, *named.values()], plainly)

    return call


def guard(kind: type, path: Path, files: Collection[str]) -> None:
    """Wraps those of a class's methods that the user wrote and voxflow calls."""
    for name in _CALLED:
        member = inspect.getattr_static(kind, name, None)
        function: Any = member.fget if isinstance(member, property) else member
        if inspect.isfunction(function) and function.__code__.co_filename in files:
            plainly = functools.partial(plain_errors, path, files, f"`{kind.__name__}.{name}`")
            guarded = _guarded(function, name, plainly)
            setattr(kind, name, property(guarded) if isinstance(member, property) else guarded)
