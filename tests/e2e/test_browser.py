"""The dashboard in headless Chromium, for a store with every sort of monitor."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import program
from tests.loans import drifted, loans, risk
from tests.project import Project

NAME = "</script><b>'x\""
LEVELS = {"office": "=1+1", "sales": '<a href="x">y</a>'}
CLIPPED = """[...document.querySelectorAll(".scroll")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText)"""


def grades(frame):
    chance = risk(frame).to_numpy()
    return np.column_stack([1 - chance, chance / 3, 2 * chance / 3])


def hostile(frame):
    frame = frame.assign(score=risk(frame) * np.where(frame["job"] == "office", 1, 0.5))
    return frame.replace({"job": LEVELS}).rename(columns={"debt": NAME})


def graded(frame):
    return frame.assign(bad=frame["bad"] * (1 + (frame["noise"] > 1 / 3)))


def amounts(frame):
    return frame.assign(bad=risk(frame) + frame["noise"] / 10)


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folder, by_name = tmp_path_factory.mktemp("monitors"), {}
    for name, change, settings in [
        ("loans", pd.DataFrame, {"time": "at", "slices": ["job"], "costs": {"event": 9, "action": 1}}),
        ("Logged 1", hostile, {"model": None, "forecast": "score"}),
        ("grades", graded, {"model": "tests.e2e.test_browser:grades", "time": "at", "cadence": "monthly"}),
        ("amounts", amounts, {"time": "at", "holdout": None}),
    ]:
        by_name[name] = project = Project(folder / name).configure(name=name, store="../store", **settings)
        for file, seed in ("train.csv", 8), ("holdout.csv", 9):
            change(loans(1000, seed)).to_csv(project.folder / file, index=False)
        project.ssa("baseline")
        for day, make in enumerate([loans, loans if name == "amounts" else drifted], 1):
            project.deliver(f"A & b#{day}.csv", change(make(400, day, f"2026-03-0{day}")))
        project.run()
        project.ssa("evaluate")
    by_name["loans"].ssa("baseline")
    by_name["loans"].deliver("few.csv", loans(5, 3, "2026-03-03"))
    by_name["loans"].deliver("broken.csv", loans(5).drop(columns="debt"))
    by_name["loans"].run(status=1)
    Project(folder / "new").start(name="new", store="../store")
    return by_name


@pytest.fixture(scope="module")
def site(projects):
    return projects["loans"].folder.parent / "store/dashboard"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """Any console message, error or request that leaves the disk fails the test."""
    page, faults = browser.new_page(), []
    for event in "console", "pageerror", "requestfailed":
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request))
    yield page
    page.close()
    assert faults == []


def test_every_page_draws_fits_a_phone_and_links_to_pages(page, site):
    page.set_viewport_size({"width": 390, "height": 9000})
    files = list(site.rglob("*.html"))
    linked = {(site / "index.html").as_uri()}
    for file in files:
        page.goto(file.as_uri())
        expect(page.locator("figure:visible:not(:has(.main-svg))")).to_have_count(0, timeout=30_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, file
        assert page.evaluate(CLIPPED) == [], file
        assert page.locator("figure a").count() == 0, file
        assert all(text.strip() for text in page.locator(".status, .tile").all_text_contents())
        assert not {"None", "nan"} & set(page.locator("td").all_inner_texts()), file
        linked |= set(page.evaluate("[...document.links].map((link) => link.href.split('#')[0])"))
    assert linked == {file.as_uri() for file in files}


def test_charts_switch_and_lead_to_batches(page, site):
    page.goto((site / "monitors/loans/index.html").as_uri())
    page.get_by_role("button", name="Months").click()
    heat = page.locator("[data-chart=heat]:visible")
    heat.scroll_into_view_if_needed()
    expect(heat).to_contain_text("Baseline 2")
    heat.locator(".nsewdrag").click(force=True)
    expect(page.locator("h1")).to_have_text("2026-03")


def test_a_phone_labels_each_value(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site / "monitors/loans/review-1-2026-03.html").as_uri())
    cells = page.locator("section", has_text="Drift tests").locator("tbody tr").first.locator("td")
    labels = cells.evaluate_all(
        "(all) => all.map((td) => JSON.parse(getComputedStyle(td, '::before').content))"
    )
    assert labels == ["Status", "Largest move", "Shift", "Harm", "PSI", "KS", "Chi-square p"]


@pytest.mark.parametrize(
    ("values", "off"),
    [
        ([50, 48, 2e9, 51, 90], [2]),
        ([50, -2e9], [1]),
        ([50, 50, 50, 50, 150], []),
        ([50, 50, 50, 200, 900, 4000], []),
        ([None, None], []),
    ],
)
def test_only_absurd_values_go_off_the_scale(page, site, values, off):
    page.goto((site / "index.html").as_uri())
    lines = {"measured": [[value, None, None] for value in values], "holdout": [[50]] * len(values)}
    axis = {"names": list(map(str, values)), "baselines": []}
    traces, layout = page.evaluate("([lines, axis]) => metric(lines, document.body, axis)", [lines, axis])
    assert [x for trace in traces if trace["name"] == "Off the scale" for x in trace["x"]] == off
    assert layout["yaxis"]["range"][1] < 100 if off else layout["yaxis"]["range"] is None


def test_hostile_names_stay_text_in_charts_sql_and_csv(page, site, projects):
    page.set_viewport_size({"width": 1200, "height": 4000})
    page.goto(next(site.glob("monitors/logged*/model-1.html")).as_uri())
    for text in NAME, *LEVELS.values():
        expect(page.locator(".ytick").get_by_text(text, exact=True)).to_have_count(1, timeout=30_000)
    project = projects["Logged 1"]
    assert (NAME,) in project.rows("SELECT variable FROM drift_over_time")
    project.ssa("explain", project.folder / "train.csv", "-o", project.folder / "out.csv")
    assert "'=1+1" in set(pd.read_csv(project.folder / "out.csv")["segment"])


def test_an_old_page_does_not_read_as_healthy(page, site):
    for days, shown, hidden in (0, "No action needed", "Out of date"), (5, "Out of date", "No action needed"):
        page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days))
        page.goto((site / "index.html").as_uri())
        card = page.locator("section", has_text="amounts")
        expect(card.get_by_text(shown)).to_be_visible()
        expect(card.get_by_text(hidden)).to_be_hidden()


def test_the_review_stands_alone_and_prints(page, site, tmp_path):
    page.goto(Path(shutil.copy(site / "monitors/loans/review-1-2026-03.html", tmp_path)).as_uri())
    assert page.locator("script, a").count() == 0
    for text in "Method", "Thresholds used", "Fingerprint", "Measured on outcomes", "ROI", "job = sales":
        expect(page.locator("main")).to_contain_text(text)
    assert page.pdf().startswith(b"%PDF")
