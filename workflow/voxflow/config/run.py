"""The whole configuration of a run, put together from its layers."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from voxflow.base.errors import VoxflowError
from voxflow.base.locations import DEFAULT_CONFIG
from voxflow.config.base import Settings, suggestion
from voxflow.config.corpus import CorpusSettings
from voxflow.config.document import explain, read_document, shipped, shipped_document, shipped_names
from voxflow.config.recipes import DEFAULT
from voxflow.config.report import ReportSettings
from voxflow.config.study import OneOrMore, Study

_MERGED_BY_KEY = ("corpus", "studies", "report", "phone_classes")
Symbols = Annotated[list[str], BeforeValidator(lambda v: v.split() if isinstance(v, str) else v)]


class Config(Settings):
    """The top level of `config.yaml`."""

    corpus: CorpusSettings
    """The recordings."""
    results: str = Field("results", min_length=1)
    """The folder that is written to."""
    run: OneOrMore[str] = Field(min_length=1)
    """The studies to run: presets, or names under `studies`."""
    seed: int = Field(0, ge=0)
    """Every random draw derives from this and the speaker's id."""
    shards: Literal["auto"] | Annotated[int, Field(ge=1)] = "auto"
    """The number of jobs in each stage. Results do not depend on it."""
    phone_classes: dict[str, Symbols] = Field(default={})
    """Phonetic classes, each with its phones. A class replaces a built-in one of the same name, and the
    phones that it lists leave their other classes."""
    modules: OneOrMore[str] = Field(default=[])
    """Python files with your own front ends and models. See [Your own features](own-features.md)."""
    report: ReportSettings = ReportSettings()
    """What the report shows."""
    studies: dict[str, Study] = Field(default={})
    """Your studies. A study with a preset's name replaces that whole preset."""

    @field_validator("phone_classes")
    @classmethod
    def _class_names(cls, classes: dict[str, Symbols]) -> dict[str, Symbols]:
        for name in classes:
            # A class names a dataset in the subset files, and is one word of `equal_among`.
            if name in ("all", "speech") or not re.fullmatch(r"[^\s/.][^\s/]*", name):
                raise ValueError(
                    f"`{name}` cannot name a class. Use one word without `/`, such as `front_vowels`, "
                    "other than `all` and `speech`."
                )
        return classes

    @model_validator(mode="after")
    def _known_studies(self) -> Self:
        for name in self.run:
            if name not in self.studies:
                valid = [*self.studies, *shipped_names("preset")]
                raise ValueError(f"run: there is no study `{name}`. {suggestion(name, valid)}")
        return self

    @property
    def selected(self) -> dict[str, Study]:
        return {name: self.studies[name] for name in self.run}


def overlay(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Lay one config over another. Studies are replaced whole; `corpus` and `report` key by key."""
    merged = dict(base)
    for key, value in layer.items():
        if key == "corpus" and not isinstance(value, Mapping):
            value = {"path": value}
        if key in _MERGED_BY_KEY and all(isinstance(v, Mapping | None) for v in (value, merged.get(key))):
            value = {**(merged.get(key) or {}), **(value or {})}
        merged[key] = value
    return merged


def gather(file: str | Path | None, overrides: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The defaults, then `file` or the working folder's config.yaml, then `overrides`; and its source."""
    file = file or ("config.yaml" if Path("config.yaml").is_file() else None)
    document = overlay({}, shipped_document(DEFAULT_CONFIG))
    if file:
        document = overlay(document, read_document(file))
    return overlay(document, overrides), str(file or "")


def module_paths(document: Mapping[str, Any]) -> list[str]:
    """Of a config that is not checked yet, since checking needs their kinds."""
    named = document.get("modules")
    return [path for path in (named if isinstance(named, list) else [named]) if isinstance(path, str)]


def validate(document: Mapping[str, Any], source: str = "") -> Config:
    """Check a gathered config, and add the presets that it runs. The recipe `default` keeps its name."""
    run, studies = document.get("run"), document.get("studies", {})
    if isinstance(studies, Mapping):
        for name in run if isinstance(run, list) else [run]:
            if str(name) not in studies and str(name) in shipped_names("preset"):
                studies = {**studies, name: shipped("preset", str(name))["studies"][name]}
    try:
        return Config.model_validate({**document, "studies": studies})
    except ValidationError as error:
        where = f" ({source}, or the options that override it)" if source else ""
        raise VoxflowError(f"The config{where} needs a correction:\n{explain(error)}") from None


def with_recipes_resolved(config: Config, document: Mapping[str, Any], studies: Iterable[str]) -> Config:
    """In these studies, the recipe `default` becomes what it stands for. That may download an encoder."""
    resolved = dict(config.studies)
    written = {str(name): study for name, study in document["studies"].items()}
    for name in studies:
        if any(system.recipe == DEFAULT for system in config.studies[name].systems):
            try:
                resolved[name] = Study.model_validate(written[name], context={"resolve": True})
            except ValidationError as error:
                raise VoxflowError(f"The study `{name}` needs a correction:\n{explain(error)}") from None
    return config.model_copy(update={"studies": resolved})
