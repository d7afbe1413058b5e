"""What all settings share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.fields import FieldInfo


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them."""
    names = list(valid)
    nearest = get_close_matches(name.casefold(), names, n=1, cutoff=0.5)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"Choose from: {', '.join(names)}."


def _keywords(annotation: Any) -> list[str]:
    """The words that a `Literal`, or a union with one, allows."""
    return [
        w for part in get_args(annotation) for w in ([part] if isinstance(part, str) else _keywords(part))
    ]


def _as_meant(value: Any, field: FieldInfo) -> Any:
    """`MFCC` is `mfcc`, and optional text may be left blank."""
    if isinstance(value, str) and value.casefold() in _keywords(field.annotation):
        return value.casefold()
    return "" if value is None and field.default == "" else value


class Settings(BaseModel):
    """Frozen, and strict about unknown keys. A field's docstring is its entry in the reference page."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @classmethod
    def from_short_form(cls, value: Any) -> Any:
        """The mapping that a bare value stands for, in settings that have a short form."""
        return value

    @classmethod
    def own_settings(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if value is None:
            return {}
        if not isinstance(value, dict | Settings):
            value = cls.from_short_form(value)
        if isinstance(value, dict):
            value = cls.own_settings(value)
            for key in value:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown setting `{key}`. {suggestion(str(key), cls.model_fields)}")
            return {key: _as_meant(own, cls.model_fields[key]) for key, own in value.items()}
        return value

    def without(self, names: Collection[str]) -> Self:
        """A copy with these settings at their defaults."""
        return self.model_copy(update={name: type(self).model_fields[name].default for name in names})

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)
