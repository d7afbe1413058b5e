"""What every corpus reader yields, so that no later stage knows a layout."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Utterance:
    """One recording, or one stretch of it, by one speaker."""

    speaker: str
    name: str
    """Unique within the speaker, includes the session, and does not depend on the container or mount."""
    path: str
    """Absolute path of the audio."""
    span_s: tuple[float, float] | None = None
    """Start and end inside the file; None for the whole file."""
    label_path: str | None = None
    transcript_path: str | None = None
    transcript: str | None = None
    """The words, where the layout gives them in a table instead of a file."""
    fields: dict[str, str] = field(default_factory=dict)
    """`role`, `session`, `condition`, `text`, `take`, `sex`, `dialect`, `partition`, and any other column."""
    channel: int | None = None
    """The channel that holds the speaker, counted from 1; None where none was chosen."""

    @property
    def id(self) -> tuple[str, str]:
        return self.speaker, self.name


@dataclass(frozen=True, slots=True)
class Corpus:
    """Utterances in natural order of speaker, then name."""

    root: str
    layout: str
    """The layout in words, for the user."""
    utterances: list[Utterance]
    convention: str | None = None
    """The split that the layout calls for where there are no roles: `timit` or `first`."""
    notes: list[str] = field(default_factory=list)
    """What the reader skipped or assumed, as sentences for the user."""
    synthetic: bool = False
    guessed_sessions: bool = False
    """Whether only their place says that the folders below a speaker's are sessions."""


def files_of_several_channels(utterances: list[Utterance]) -> set[str]:
    """The audio files whose utterances are not all on one channel."""
    counts = Counter(path for path, _ in {(u.path, u.channel) for u in utterances})
    return {path for path, count in counts.items() if count > 1}
