"""Code keys, on a small stand-in for the package."""

import pytest

import voxflow
from user_files import write
from voxflow.pipeline.plan import keys

SOURCES = {
    "stage.py": "from voxflow.method import run\nfrom voxflow.base import store\n",
    "method/__init__.py": "def run(x):\n    from . import inner\n    return x + 1\n",
    "method/inner.py": "import voxflow.stage\nclass A:\n    name = 'a'\n",
    "base/store.py": "x = 1\n",
    "unused.py": "x = 1\n",
    "words.py": (
        "def check(x):\n    remedy = f'Give {x} a value.'\n    name = 'frame index'\n"
        "    if x < 0:\n        raise ValueError('negative ' + remedy)\n"
        "def describe(x):\n    return 'a codebook'\n"
    ),
}


@pytest.fixture
def key_with(tmp_path, monkeypatch):
    monkeypatch.setattr(voxflow, "__file__", str(tmp_path / "__init__.py"))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def key(changes, module="voxflow.stage", **options):
        code = keys.CodeKeys(write(tmp_path, SOURCES | changes))
        found = code.of(module, **options)
        code.save()
        return found

    return key


@pytest.mark.parametrize(
    "changes",
    [
        {"stage.py": "# Why.\n\n" + SOURCES["stage.py"].replace("run", "(\n    run,  # this\n)")},
        {
            "method/__init__.py": '"""A."""\n'
            + SOURCES["method/__init__.py"].replace(":\n", ':\n    """B.\n\n    C."""\n')
        },
        {"method/inner.py": 'import voxflow.stage\nclass A:\n    """A."""\n    name = "a"\n    """B."""\n'},
        {"unused.py": "x = 2\n"},
        {"base/store.py": "x = 2\n"},
        {"cache.json": '{"cut sh'},
    ],
)
def test_comments_docstrings_layout_and_unrelated_code_change_nothing(key_with, changes):
    assert key_with({}) == key_with(changes)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("method/__init__.py", "+ 1", "+ 1.0"),
        ("method/inner.py", "'a'", "''"),
        ("method/inner.py", "    name", "    pass\nname"),
    ],
)
def test_imported_code_changes_the_key_and_changing_it_back_restores_it(key_with, file, old, new):
    before = key_with({})
    assert key_with({file: SOURCES[file].replace(old, new)}) != before == key_with({})


def test_a_module_that_is_asked_for_by_name_counts(key_with):
    assert key_with({}, "voxflow.base.store") != key_with({"base/store.py": "x = 2\n"}, "voxflow.base.store")


@pytest.mark.parametrize(
    ("old", "new", "computes"),
    [
        ("a value.", "some value.", False),
        ("'negative '", "f'{x} is below 0; '", False),
        ("a codebook", "one codebook", False),
        ("frame index", "frame number", True),
        ("x < 0", "x <= 0", True),
        ("ValueError", "KeyError", True),
    ],
)
def test_words_count_only_for_files_that_hold_them(key_with, old, new, computes):
    edited = {"words.py": SOURCES["words.py"].replace(old, new)}
    assert (key_with(edited, "voxflow.words") != key_with({}, "voxflow.words")) == computes
    assert key_with(edited, "voxflow.words", words=True) != key_with({}, "voxflow.words", words=True)
