"""Both studies' pages in a real browser. Any console message or request fails a test."""

import numpy as np
import polars as pl
import pytest
import soundfile

import railsense
from railsense.papers.studies.page import DPI

HOSTILE = "<img src=x onerror=alert(1)> $\\frac{$ and a very long name that goes on"
FIGURE_TEXT_PX = 10 / 72 * DPI


@pytest.fixture(scope="module", params=["contaminants", "faults"])
def study(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "contaminants":
        data = railsense.simulate("rig", folder / "data", runs=3)
        options = {"channels": "ax,gz", "classifiers": "cnn", "epochs": 2}
    else:
        data, rng, rows = folder / "manifest.csv", np.random.default_rng(0), []
        for at in range(12):
            tone = 0.01 * (at % 2) * np.sin(np.arange(8000))
            soundfile.write(folder / f"{at}.wav", tone + rng.normal(0, 0.02, 8000), 8000)
            rows.append({"file": f"{at}.wav", "label": ("normal", HOSTILE)[at % 2]})
        pl.DataFrame(rows).write_csv(data)
        options = {"features": "mfcc,cqt", "classifiers": "lr,nb", "ctgan": False}
    return railsense.study(request.param, data, folder / "study", jobs=1, **options)


@pytest.fixture
def page(browser, study):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 900}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda it: it.url.endswith("/study.html") or faults.append(it.url))
    page.goto(study.page.as_uri())
    yield page
    page.close()
    assert faults == []


def test_the_first_screen_names_the_best_method_and_chance(page, study):
    by_run = study.results.filter(pl.col("label").is_null(), protocol="by-run")
    best = by_run.filter(standing="best").row(0, named=True)
    assert best["fold_mean"] == pytest.approx(by_run.filter(split=best["split"])["fold_mean"].max())
    first = page.locator("#answer p").first
    for words in best["classifier"], f"{best['fold_mean']:.1%}", f"Chance is {best['chance']:.1%}":
        assert words in first.inner_text()
    assert first.bounding_box()["y"] < 400
    assert page.locator("#ranking .tag.tied").count() == len(by_run.filter(standing="tied"))


def test_the_bars_are_the_scores_by_run_best_first(page):
    cells = page.locator("#ranking tbody .number").all_inner_texts()
    scores = [float(cell.split()[0]) for cell in cells]
    assert len(scores) > 2
    assert scores == sorted(scores, reverse=True)
    fills = page.locator(".bar").evaluate_all(
        "bars => bars.map(bar => getComputedStyle(bar).backgroundImage)"
    )
    assert all(f" {score:g}%" in fill for score, fill in zip(scores, fills, strict=True))


def test_the_table_says_which_columns_to_quote(page):
    table = page.locator("#tables table").first
    for group, column in ("Quote this", "by-run"), ("No evidence for a new run", "paper"):
        above, below = (table.get_by_text(it, exact=True).bounding_box() for it in (group, column))
        assert above["x"] == pytest.approx(below["x"], abs=1)


def test_on_a_phone_nothing_spills_and_the_figures_can_be_read(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("details").evaluate_all("all => all.forEach(it => it.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    scales = page.locator("img").evaluate_all("all => all.map(it => it.width / it.naturalWidth)")
    assert len(scales) >= 6
    assert 10 <= min(scales) * FIGURE_TEXT_PX <= 16


def test_the_keyboard_opens_and_reaches_each_table(page):
    for _ in range(3):  # the first heading, its table, the second heading
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    reached = page.locator(":focus")
    assert reached.get_attribute("aria-label") == page.locator("summary").nth(1).inner_text()
    assert reached.locator("td.number").first.is_visible()
