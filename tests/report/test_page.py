"""The page in a browser and on paper, for a study with long names and many columns, and for a trial list."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import combinations

import pytest

from finished_runs import Finished
from papers import overfull_boxes
from projects import Project

LONG = "A_NAME_WITHOUT_ANY_SPACE_THAT_GOES_ON_AND_ON_WWWWWWWWWWWWWWWWWWWW"
ENROLMENTS = [{name: {"copies": {"noisy": {"noise": "pink", "snr_db": 40}}}} for name in (LONG, "short")]
SYSTEMS = [{"group": LONG, "model": {"kind": ["vq", "gmm"], "components": 2}, "enroll_on": ENROLMENTS}]
STUDIES = {
    LONG: {
        "segment_s": [0.5, "file"],
        "conditions": {
            f"white noise at {k} dB": {"degrade": {"noise": "white", "snr_db": k}} for k in range(20, 36)
        },
        "systems": SYSTEMS,
    },
    "list": {"trials": "trials.txt", "systems": SYSTEMS, "comparisons": {LONG: {"model": "gmm"}}},
}
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
A4_LESS_MARGINS_PX = 703
STICKING_OUT = """[...document.querySelectorAll("body *")]
    .filter((own) => !own.parentElement.closest(SPARED) && own.getBoundingClientRect().right > innerWidth + 1)
    .map((own) => own.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("page"), speakers=3, run=[*STUDIES], studies=STUDIES)
    paths = sorted(path.relative_to(project.corpus) for path in project.corpus.rglob("SX*.WAV"))
    trials = (f"{int(a.parent == b.parent)} {a} {b}" for a, b in combinations(paths, 2))
    (project.folder / "trials.txt").write_text("\n".join(trials))
    return Finished(project)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH, and CHROMIUM is not set")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, run):
    """It must give no error, and ask for nothing but itself."""
    page, errors, requests, address = browser.new_page(), [], [], (run.reports / "index.html").as_uri()
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def unfold(page):
    page.evaluate("document.querySelectorAll('main details').forEach((own) => own.open = true)")


@pytest.mark.browser
def test_a_table_sorts_and_the_figures_load(page, run):
    unfold(page)
    table = page.locator('table[data-name="accuracy"]')
    (path,) = run.reports.glob("*/accuracy.csv")
    rates = [float(row["accuracy"]) for row in run.rows(path)]
    for descending in (True, False):
        table.get_by_role("button", name="Accuracy (%)").click()
        cells = table.locator("tbody td:nth-child(8)").all_inner_texts()
        assert [float(cell.rstrip("†")) for cell in cells] == sorted(rates, reverse=descending)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.browser
def test_nothing_overflows_at_390_px_and_what_scrolls_says_so(page):
    page.set_viewport_size({"width": 390, "height": 800})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(STICKING_OUT.replace("SPARED", "'.scroll'")) == []
    page.wait_for_function("""[...document.querySelectorAll(".scroll")]
        .filter((box) => box.scrollWidth > box.clientWidth + 2)
        .every((box) => box.previousElementSibling.textContent.includes("sideways"))""")
    assert page.evaluate("[...document.images].every((image) => image.width >= 672)")  # 7 inches
    table = page.locator('table[data-name="conditions"]')
    table.evaluate("(table) => table.parentElement.scrollLeft = 600")
    first = table.locator("tbody td").first.bounding_box()
    assert first["x"] >= 0 and first["x"] + first["width"] < 200
    page.locator("nav summary").click()
    assert page.locator("nav").get_by_role("link", name="Repeating the run").is_visible()


@pytest.mark.browser
def test_every_column_reaches_the_printed_pdf(page, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True)
    sheets = [re.sub(r"\s", "", sheet) for sheet in printed.split("\f")]
    cells = page.locator("table[data-name] :is(th, td):not(.scale)").all_text_contents()
    wanted, whole = {re.sub(r"\s", "", cell) for cell in cells}, "".join(sheets)
    assert len(wanted) > 200 and [cell for cell in wanted if cell not in whole] == []
    continued = [
        sheet for sheet in sheets if re.search(r"dB\)-?\d+\.\d\d†-?\d", sheet)
    ]  # Rows of the paired tests.
    assert len(continued) > 1 and all("Firstsystem" in sheet for sheet in continued)

    # Chromium would shrink a page that is too wide, and other browsers would cut it.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_LESS_MARGINS_PX, "height": 1000})
    unfold(page)
    assert page.evaluate(STICKING_OUT.replace("SPARED", "'nav'")) == []


@pytest.mark.browser
def test_the_pages_command_repeats_the_run(page, run):
    program, *arguments = shlex.split(page.locator("#command").inner_text())
    again = Project(run.project.folder / "elsewhere", speakers=0)
    again.folder = run.reports
    again.lean().call(program, *arguments)
    tables = [path.relative_to(run.reports) for path in run.reports.glob("*/*.csv")]
    assert len(tables) > 10
    for name in tables:
        assert (run.results / "rerun/reports" / name).read_bytes() == (run.reports / name).read_bytes()


@pytest.mark.tex
def test_latex_with_long_names_and_many_columns_fits_a4(run, tmp_path):
    assert overfull_boxes(run.reports, tmp_path) == []
