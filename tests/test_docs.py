"""The manual's examples work as they are printed."""

import functools
import re
import shlex
import sys

import pytest
import soundfile as sf
import yaml

from projects import CHECKOUT, Project, blocks
from voxflow.config.reference import reference
from voxflow.config.run import gather, overlay, validate

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


@pytest.fixture
def project(tmp_path):
    """With the files that the examples name."""
    project = Project(tmp_path, speakers=4)
    (tmp_path / "config.yaml").unlink()
    for k, first in enumerate(sorted(project.corpus.rglob("SA1.WAV"))):
        folder = tmp_path / (f"recordings/speaker{k}" if k else "guest")
        folder.mkdir(parents=True)
        for number, path in enumerate(sorted(first.parent.glob("*.WAV"))[:3], 1):
            sf.write(folder / f"{number}.wav", *sf.read(path))
    for name in ("call.wav", "meeting.wav", "hello.wav"):
        sf.write(tmp_path / name, *sf.read(max(first.parent.glob("*.WAV"))))
    return project


def follow(project, *pages):
    """Run the pages' voxflow commands, but for those that download, and then their Python."""
    for page in pages:
        for block in blocks(page, "sh"):
            commands = [shlex.split(line, comments=True) for line in block.splitlines()]
            if all(command[0] == "voxflow" and command[1] != "fetch" for command in commands):
                for command in commands:
                    project.call(*command)
                    if command[1] == "run":  # The first has shown that a run draws its figures.
                        project.lean()
        for block in blocks(page, "python"):
            assert project.call(sys.executable, "-c", block)


def test_getting_started(project):
    project.corpus.rename(project.folder / "demo")  # A sixth of the real demo, which test_runs.py runs.
    follow(project, "docs/getting-started.md", "docs/your-corpus.md", "docs/reference/outputs.md")
    assert project.rows("overview")


def test_the_recognizer(project):
    follow(project, "README.md", "docs/recognizer.md")
    assert (project.folder / "team.bank").is_file()


def test_the_python_interface(project):
    follow(project.lean(), "docs/reference/api.md", "docs/reference/automatic-labels.md")
    assert (project.folder / "team.bank").is_file()
    assert (project.folder / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_studies(tmp_path):
    project = Project(tmp_path, speakers=6)
    rows = [
        f"{path},{path.parent.name},{path.parent.name[0].lower()},{path.stem},{path.stem[:2]}"
        for path in sorted(project.corpus.rglob("S[AI]*.WAV"))
    ]
    (project.corpus / "manifest.csv").write_text("\n".join(["path,speaker,sex,text,session", *rows]))
    examples = [yaml.safe_load(block) for block in blocks("docs/reference/studies.md", "yaml")]
    project.config = functools.reduce(overlay, examples) | {"run": [example["run"] for example in examples]}
    project.run(corpus="corpus", figures=True)
    assert len({row["system"] for row in project.rows("sizes")}) == 12
    assert {row["condition"] for row in project.rows("rooms")} == {"clean", "new text", "telephone"}
    assert "glides" in {row["phone_class"] for row in project.rows("sounds")}
    assert len({row["system"] for row in project.rows("fusion")}) == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_configs_are_valid_and_links_lead_somewhere(page, tmp_path):
    for block in blocks(page, "yaml"):
        for example in re.split(r"^# or.*$", block, flags=re.MULTILINE):
            (tmp_path / "example.yaml").write_text(example)
            assert validate(*gather(tmp_path / "example.yaml", {})).selected
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text()
        headings = [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-")
            for h in re.findall(r"^#+ (.*)", text, re.MULTILINE)
        ]
        assert not anchor or anchor in headings


def test_the_guides_stay_short():
    pages = list((CHECKOUT / "docs").glob("*.md"))
    assert len({page.name for page in pages} - {"glossary.md", "architecture.md"}) <= 6
    assert sum(len(page.read_text().split()) for page in pages) <= 7000, "move details to docs/reference"


def test_the_readme_leads_to_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(CHECKOUT)})" not in readme] == []


def test_the_config_reference_is_current():
    assert (CHECKOUT / "docs/reference/config.md").read_text() == reference(), "run `make docs`"
