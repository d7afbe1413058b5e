"""Reading a config file, however it was saved and whatever it holds."""

import json

import pytest

from voxflow import VoxflowError
from voxflow.config.document import read_document


@pytest.fixture
def read(tmp_path):
    def saved(text):
        (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
        return read_document(tmp_path / "config.yaml")

    return saved


def layers(template, count):
    """Lines of which each uses the one before."""
    return "".join(f"a{k}: &a{k} {template.replace('*', f'*a{k - 1}')}\n" for k in range(1, count))


REFUSED = {
    "aliases of aliases": ("a0: &a0 [8, 8]\n" + layers("[*, *, *, *, *, *, *, *]", 12), 6, "aliases repeat"),
    "merges of merges": (
        "a0: &a0 {k: 8}\n" + layers("{<<: [*, *, *, *, *, *, *, *]}", 12),
        6,
        "aliases repeat",
    ),
    "a long text repeated": (f"a: &a {'x' * 5000}\nb: [{'*a, ' * 50}]", 2, "aliases repeat"),
    "a list in itself": ("run: x\na: &a [*a]", 2, "inside the value that it names"),
    "a mapping in itself": ("a: &a\n  b: {<<: *a}", 2, "inside the value that it names"),
    "brackets": ("a: " + "[" * 600 + "]" * 600, 1, "nested more than 30"),
    "dashes": ("a:\n" + "- " * 600 + "x", 2, "nested more than 30"),
    "depth through aliases": ("a0: &a0 x\n" + layers("[*]", 600), 30, "nested more than 30"),
    **{
        tag: (f"run: x\nshards: {tag} abc", 2, "no YAML tags")
        for tag in (
            "!!int",
            "!!float",
            "!!bool",
            "!!timestamp",
            "!!binary",
            "!!python/name:os.sep",
            "!include",
        )
    },
}


@pytest.mark.parametrize("form", REFUSED)
def test_yaml_that_is_no_config_is_refused_with_its_line(read, form):
    text, line, words = REFUSED[form]
    with pytest.raises(VoxflowError, match=rf"config\.yaml, line {line}: .*{words}"):
        read(text)


def test_ordinary_aliases_and_merges_work(read):
    document = read("a: &a {k: [x, !!str 007]}\nb: *a\nc: {<<: *a, n: 1}")
    assert document == {
        "a": {"k": ["x", "007"]},
        "b": {"k": ["x", "007"]},
        "c": {"k": ["x", "007"], "n": "1"},
    }


def test_json_with_escaped_characters(read):
    assert read(json.dumps({"corpus": "Zoë 😀"})) == {"corpus": "Zoë 😀"}


@pytest.mark.parametrize("escape", [r"\0", r"\ud83d", r"\U00110000", r"\UFFFFFFFF"])
def test_an_escape_that_is_no_character_is_refused(read, escape):
    with pytest.raises(VoxflowError, match="Use single quotes"):
        read(f'corpus: "a{escape}"')


def test_an_empty_file_is_refused_but_comments_alone_keep_the_defaults(read):
    with pytest.raises(VoxflowError, match="is empty"):
        read("\n")
    assert read("# run: antal\n") == {}
