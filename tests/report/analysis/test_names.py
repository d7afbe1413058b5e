import subprocess
import sys

import pytest

from voxflow.config.document import shipped, shipped_names
from voxflow.config.sweep import sweep_systems
from voxflow.report.analysis.names import main_columns, other_columns, system_names


@pytest.mark.parametrize(
    ("entries", "names"),
    [
        ({"model": {"kind": ["vq", "gmm"]}}, ["mfcc-12 vq-32", "mfcc-12 gmm-32"]),
        ({"features": {"silence": ["keep", "cut"]}}, ["mfcc-12 gmm-32", "mfcc-12 gmm-32 silence=cut"]),
        (
            {"phone_class": "nasals", "limit": {"train_s": 1.5, "test_s": 0.5}},
            ["mfcc-12 gmm-32 nasals 1.5/0.5s"],
        ),
        ({"norm": "t", "enroll_on": {"any": {}}}, ["mfcc-12 gmm-32 norm=t enroll_on=any"]),
        ({"group": ["a", "b"]}, ["mfcc-12 gmm-32 (a)", "mfcc-12 gmm-32 (b)"]),
        ({"fuse": {"a": {}, "b": {"features": "lpcc", "model": "vq"}}}, ["mfcc-12+lpcc-12 gmm-32+vq-32"]),
    ],
)
def test_names(entries, names):
    assert system_names(sweep_systems(entries)) == names


@pytest.mark.parametrize("preset", shipped_names("preset"))
def test_every_presets_names_are_short_and_unique(preset):
    names = system_names(sweep_systems(shipped("preset", preset)["studies"][preset]["systems"]))
    assert len(set(names)) == len(names)
    assert not [name for name in names if len(name) > 60 or "#" in name]


def test_a_recipe_is_named_by_how_it_was_changed():
    for recipe in shipped_names("recipe"):
        systems = sweep_systems([{"recipe": recipe}, {"recipe": recipe, "limit": {"pick": "random"}}])
        assert system_names(systems) == [recipe, f"{recipe} pick=random"]
        assert system_names(systems[1:]) == [f"{recipe} pick=random"]
        assert main_columns(systems[0])["model"] == recipe


def test_only_settings_that_differ_and_have_an_effect_get_a_column():
    same = sweep_systems({"model": {"kind": ["vq", "gmm"], "iterations": 20}})
    assert other_columns(same) == [{}, {}]
    swept = sweep_systems({"model": {"kind": ["vq", "gmm"], "iterations": [5, 20]}})
    assert [own["model.iterations"] for own in other_columns(swept)] == ["", "5", "20"]


def test_a_recipes_own_settings_get_no_column():
    plain = [{"features": {"deltas": [0, 2]}}, {"recipe": "classic"}]
    assert [list(own) for own in other_columns(sweep_systems(plain))] == [["features.deltas"]] * 3
    changed = sweep_systems([{}, {"recipe": "classic", "norm": "t"}])
    assert other_columns(changed) == [{"norm": "none"}, {"norm": "t"}]


def test_naming_needs_no_heavy_library():
    heavy = {"matplotlib", "h5py", "jinja2"}
    code = f"import sys, voxflow.report.analysis.names; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
