"""The pages in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from joulegate.config.battery import Battery
from joulegate.records.run import save_run
from joulegate.report.history import read_history, run_files
from joulegate.report.history_page import history_page
from joulegate.report.run_page import run_page
from tests.support.report_runs import (
    HOSTILE,
    detail,
    faulted,
    hostile_run,
    request,
    run_of,
    suite,
)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

# For each chart, the length of the longest of its bars or lines that is painted.
CHART_INK = """() => [...document.querySelectorAll('figure.chart')].map(chart =>
    Math.max(0, ...[...chart.querySelectorAll('.series path, .series rect, .series circle')]
        .filter(mark => {
            const style = getComputedStyle(mark);
            const paint = mark.tagName == 'path' ? style.stroke : style.fill;
            return !['none', 'rgb(0, 0, 0)'].includes(paint);
        })
        .map(mark => mark.getBoundingClientRect().width)))"""

# The least contrast ratio, as WCAG defines it, between any text and the page.
CONTRAST = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, index) => sum + c * [0.2126, 0.7152, 0.0722][index], 0.05);
    const page = light(getComputedStyle(document.body).backgroundColor);
    const texts = document.querySelectorAll('h1, p, td, small, summary, text');
    return Math.min(...[...texts].map(node => {
        const style = getComputedStyle(node);
        const ink = light(node.tagName == 'text' ? style.fill : style.color);
        return Math.max(ink / page, page / ink);
    }));
}"""


def report(run, inner="mpi_div"):
    details, before = (
        {result.cell.id: detail(factor, inner) for result in run.cells} for factor in (1.3, 1.0)
    )
    return run_page(run, details, before, Battery())


def history(folder, runs):
    for number, run in enumerate(runs):
        save_run(folder / f"{number}.json", run)
    return history_page(read_history(run_files(folder)))


PAGES = {
    "pass": (lambda _: report(run_of(suite())), 5),
    "regression": (lambda _: report(run_of(suite(1.3))), 8),
    "rig-fault": (lambda _: report(run_of(faulted(suite(), log="rst:0x1"))), 0),
    "history": (
        lambda folder: history(folder, [run_of([request(factor=1 + n // 4)], n) for n in range(8)]),
        5,
    ),
}


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium")
    assert path, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(chromium, tmp_path):
    """Open a page, unfolded. It must log nothing and load nothing but itself."""
    context = chromium.new_context(offline=True)
    tab, path = context.new_page(), tmp_path / "page.html"
    complaints, loaded = [], []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("request", lambda request: loaded.append(request.url))

    def open_page(page):
        path.write_text(page.html(), "utf-8")
        tab.goto(path.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        return tab

    yield open_page
    context.close()
    assert complaints == []
    assert loaded == [path.as_uri()]


@pytest.mark.parametrize("name", PAGES)
def test_every_chart_is_drawn_in_light_and_dark_and_on_a_phone(visit, tmp_path, name):
    make, charts = PAGES[name]
    tab = visit(make(tmp_path))
    backgrounds = set()
    for scheme, width in (("light", 1200), ("dark", 360)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size({"width": width, "height": 800})
        ink = tab.evaluate(CHART_INK)
        assert len(ink) == charts
        assert all(length > 100 for length in ink)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate(CONTRAST) >= 4.5
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_flame_graph_is_to_scale(visit):
    tab = visit(report(run_of([request(factor=1.3)])))
    whole, inner = (
        tab.locator(f".frames div[title^='{name}:']").bounding_box()["width"]
        for name in ("all", "mpi_div")
    )
    assert inner / whole == pytest.approx(39 / 51, abs=0.01)


@pytest.mark.parametrize("kind", ["run", "history"])
def test_users_text_stays_text(visit, tmp_path, kind):
    run = hostile_run()
    tab = visit(report(run, HOSTILE) if kind == "run" else history(tmp_path, [run, run]))
    assert tab.locator("script, img, a").count() == 0
    assert tab.evaluate("window.pwned") is None
    assert HOSTILE.splitlines()[0] in tab.inner_text("body")
