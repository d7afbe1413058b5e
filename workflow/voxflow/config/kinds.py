"""The registry of front ends and models. Any package adds a kind by an entry point, as voxflow does.

A user's own module adds one without a package.
"""

import functools
from abc import abstractmethod
from importlib.metadata import EntryPoint, entry_points
from typing import Any, ClassVar, Literal, Self, SupportsIndex

from pydantic import ConfigDict, create_model

from voxflow.base.errors import VoxflowError
from voxflow.config.base import Settings
from voxflow.config.modules import blank_kind, module_of, own_kinds, use_environment


def _package(entry: EntryPoint) -> str:
    """With its version. Empty for voxflow, whose own code is followed line by line."""
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist and entry.dist.name != "voxflow" else ""


@functools.cache
def registered(group: str) -> dict[str, EntryPoint]:
    """By name. No other package can take a name of voxflow's."""
    found: dict[str, EntryPoint] = {}
    for entry in sorted(entry_points(group=group), key=_package):
        found.setdefault(entry.name.casefold(), entry)
    if not found:
        raise VoxflowError("voxflow's front ends and models are not registered. Install voxflow again.")
    return found


@functools.cache
def load_kind(group: str, name: str) -> Any:
    entry = registered(group)[name]
    try:
        return entry.load()
    except Exception as error:
        raise VoxflowError(
            f"The kind `{name}` cannot be loaded from {entry.value} ({error}). Repair or remove its package."
        ) from None


def _names(group: str) -> list[str]:
    return [*registered(group), *own_kinds(group)]


def _class(group: str, name: str) -> Any:
    return own_kinds(group).get(name) or load_kind(group, name)


class Kind(Settings):
    """A subclass holds the settings of one kind, and all that is particular to it."""

    model_config = ConfigDict(validate_default=True)

    kind: str
    group: ClassVar[str]
    """Of entry points. The class that sets it stands for all kinds in that group."""
    size_setting: ClassVar[str | None] = None
    """The setting whose value goes into names, as the 32 of `gmm-32` does."""
    version: ClassVar[int] = 1
    """Raise it when stored features or models no longer fit the code. Banks then train again."""

    def __new__(cls, **settings: Any) -> Self:
        return object.__new__(cls._named_by(settings) if "group" in vars(cls) else cls)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A job imports a user's module from its path."""
        if module := module_of(type(self)):
            return blank_kind, (module, type(self).__name__.casefold()), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """Classes are built at their first use, and pydantic 2.11 does not count a nested dump as one."""
        type(self).model_rebuild()
        super().__setstate__(state)

    @classmethod
    def _named_by(cls, settings: dict[str, Any]) -> type[Self]:
        name = settings.get("kind", cls.model_fields["kind"].default)
        if str(name).casefold() not in registered(cls.group):
            use_environment()
        if str(name).casefold() not in (names := _names(cls.group)):
            choices: Any = Literal[tuple(names)]
            create_model(cls.__name__, kind=(choices, ...))(kind=name)  # Fails as any wrong keyword does.
        kind = _class(cls.group, name.casefold())
        if lacking := sorted(kind.__abstractmethods__):
            raise VoxflowError(
                f"The class {kind.__name__} lacks `{'`, `'.join(lacking)}`. Add what it lacks."
            )
        return kind

    @classmethod
    def of(cls, value: Any = None) -> Self:
        """From a mapping of settings, or from the name of a kind."""
        if isinstance(value, cls):
            return value
        settings = value if isinstance(value, dict) else {} if value is None else {"kind": value}
        return cls._named_by(settings).model_validate(settings)

    @classmethod
    def own_settings(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Those of other kinds are dropped, so that one entry can sweep over several kinds."""

        def foreign(key: str) -> bool:
            return any(key in _class(cls.group, name).model_fields for name in _names(cls.group))

        own = {key: value for key, value in given.items() if key in cls.model_fields or not foreign(key)}
        return own | {"kind": own["kind"].casefold()} if "kind" in own else own

    @property
    def size(self) -> int | None:
        return getattr(self, self.size_setting) if self.size_setting else None

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.size}" if self.size_setting else self.kind

    @property
    def package(self) -> str:
        """The name and version of the package or module that adds this kind; empty for voxflow's own."""
        return str(module_of(type(self)) or _package(registered(self.group)[self.kind]))

    @property
    def release(self) -> str:
        """What computes with these settings, as far as versions tell."""
        return f"{self.kind} {self.version} {self.package}".strip()

    def unsized(self) -> Self:
        return self.without([self.size_setting] if self.size_setting else [])

    def effective(self) -> Self:
        """Without the settings that have no effect, so that they cause no recomputation."""
        return self

    @abstractmethod
    def describe(self, sizes: str) -> str:
        """Its sentences for the methods text. `sizes` are those that a study swept, as in `8 or 16`."""
