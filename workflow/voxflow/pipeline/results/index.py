"""A job's declared output is an index of the files that it made, named after a hash of their keys.

So any change of input, setting or code asks Snakemake for an index that does not exist yet.
"""

from collections.abc import Mapping
from pathlib import Path

from voxflow.base.records import read_json, write_json
from voxflow.base.stamps import stamp

STAGES = (
    "label_phones",
    "extract_features",
    "build_subsets",
    "profile_classes",
    "train_backgrounds",
    "train_models",
    "fit_cohorts",
    "score_trials",
    "write_report",
)
"""The rules, in the order in which data flows."""
JOB_GLOB = "[0-9]*-" + "[0-9a-f]" * 16
"""The names of a rule's jobs, which their indexes and logs have."""


def index_path(job: str) -> str:
    return f"index/{job}.json"


def write_index(results: Path, job: str, keys: Mapping[str, str]) -> None:
    write_json(
        results / index_path(job), {path: [key, *stamp(f"{results}/{path}")] for path, key in keys.items()}
    )


def index_holds(results: Path, job: str) -> bool:
    """Whether a job's index is there, and all its files are as it recorded them."""
    entries = read_json(results / index_path(job))
    return bool(entries) and all(own[1:] == [*stamp(f"{results}/{path}")] for path, own in entries.items())
