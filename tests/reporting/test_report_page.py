"""The report in a real browser. Any console error, dialog or request fails a test."""

import csv
import shlex
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright
from report_scenes import HOSTILE, make_card, make_scan

import railsense
from railsense.reporting.scan_folder import write_reports
from railsense.spreadsheet import guard

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync"
FOUND = [
    ("left", "burn", 30.0, 32.0),
    ("right", "unknown", 10.0, 14.0),
    ("right", "burn", 10.0, 11.0),
]
ROWS = "#findings tbody tr"


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS.split())


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 900}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda it: it.url.endswith("/report.html") or faults.append(it.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def write_and_open(scans, card=None, **options):
        write_reports(scans, card or make_card(), tmp_path, **options)
        page.goto((tmp_path / "report.html").as_uri())

    return write_and_open


def relabel(page, label):
    page.fill("#new-label", label)
    page.click("#relabel")


def download(page, folder):
    """Save the manifest under the name that the page gives it, and return its rows."""
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path := folder / started.value.suggested_filename)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ride(seconds, rate, seed, whines=()):
    """Return two channels of noise. The second has a tone for 4 s from each of `whines`."""
    time = np.arange(seconds * rate) / rate
    samples = np.random.default_rng(seed).normal(0, 0.03, (len(time), 2))
    for start in whines:
        samples[:, 1] += 0.4 * np.sin(2 * np.pi * rate / 8 * time) * (abs(time - start - 2) < 2)
    return samples


def test_a_user_without_labels_scans_reviews_and_has_a_classifier(page, cli, tmp_path, monkeypatch):
    ordinary, run, later = (
        tmp_path / name for name in ("ordinary.wav", '=a, "b".wav', "later.wav")
    )
    soundfile.write(ordinary, ride(30, 8000, 0), 8000)
    soundfile.write(run, ride(40, 8000, 1, whines=[5, 25]), 8000)
    soundfile.write(later, ride(12, 8000, 2, whines=[4]), 8000)
    monkeypatch.chdir(tmp_path)
    assert cli("train", ordinary, "-o", "first.model", "--jobs", 1).returncode == 0
    assert cli("scan", "first.model", run.name, "-o", "out", "--speed", 36).returncode == 0
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("#model")).to_contain_text("only ordinary track")

    page.click("#confirm")
    expect(page.locator("#verdict-note")).to_contain_text("reserved")
    relabel(page, "=Squeal é")
    page.locator(ROWS).nth(1).click()
    relabel(page, " =squeal_é ")
    page.reload()
    expect(page.locator(f"{ROWS}.relabelled")).to_have_count(2)

    rows = download(page, tmp_path)
    assert {(it["file"], it["label"], it["channel"], it["source"]) for it in rows} == {
        (str(run), "'=Squeal é", "right", "relabelled"),
        (str(run), "normal", "left", "model-labelled"),
        (str(run), "normal", "right", "model-labelled"),
    }
    assert cli(*shlex.split(page.inner_text("#command"))[1:], "--jobs", 1).returncode == 0
    named = [
        it for it in railsense.load("reviewed.model").scan(later).findings if it.label != "unknown"
    ]
    assert [(it.label, it.channel) for it in named] == [("=Squeal é", "right")]


def test_a_review_of_vibration_trains_beside_other_data(page, cli, tmp_path, monkeypatch):
    for seed, name in enumerate(
        ["data/smooth/a", "data/smooth/b", "data/oil/a", "data/oil/b", "run"]
    ):
        (path := tmp_path / f"{name}.csv").parent.mkdir(exist_ok=True, parents=True)
        samples = (
            ride(20, 200, seed, [8]) if name == "run" else ride(4, 200, seed, [0] * ("oil" in name))
        )
        np.savetxt(path, samples, "%.5f", ",")
    reading = {"rate": 200, "columns": "ax,az", "units": "ax=g,az=g"}
    model = railsense.train(
        tmp_path / "data", normal="smooth", sensitivity=0, recipe="mfcc-lr", jobs=1, **reading
    )
    railsense.scan(model, tmp_path / "run.csv", tmp_path / "out", **reading)
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("#model")).to_contain_text(model.card.scores["split"])
    expect(page.locator("#speed-unknown")).to_be_visible()
    expect(page.locator("#excerpt-note")).to_contain_text("300 Hz is added")
    page.keyboard.press("p")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    page.keyboard.press("c")

    rows = download(page, tmp_path)
    assert {(it["label"], it["channel"]) for it in rows} == {("oil", ""), ("smooth", "")}
    monkeypatch.chdir(tmp_path)
    command = shlex.split(page.inner_text("#command"))[1:]
    assert cli(*command, "data", "--recipe", "mfcc-lr", "--jobs", 1).returncode == 0
    scores = railsense.load("reviewed.model").card.scores, model.card.scores
    assert scores[0]["classes"]["oil"]["support"] > scores[1]["classes"]["oil"]["support"]


def test_keys_review_and_marks_stay_with_their_scan(page, show, tmp_path):
    show([make_scan(found=FOUND)])
    for key in "xujxjcl":
        page.keyboard.press(key)
    page.keyboard.type("Not Assessed\n")
    expect(page.locator("#verdict-note")).to_contain_text("reserved")
    marked = [it for it in download(page, tmp_path) if it["source"] != "model-labelled"]
    assert [(it["label"], it["start_s"], it["end_s"], it["source"]) for it in marked] == [
        ("normal", "11", "14", "rejected"),  # All but the part that is a confirmed burn.
        ("burn", "10", "11", "confirmed"),
    ]
    show([make_scan(found=FOUND[::-1])])
    expect(page.locator(f"{ROWS}.unreviewed")).to_have_count(3)


def test_the_table_and_the_charts_lead_to_a_finding(page, show):
    scan = make_scan(found=FOUND, unheard=[("left", "clipping", 40, 50)])
    scan = replace(
        scan, findings=(*scan.findings[:2], replace(scan.findings[2], expected="joint 7"))
    )
    show([scan], failures=["broken.wav: is empty."], simulated=True)
    for text in ("Simulated data", "broken.wav: is empty.", "7.9% clipping", "1 expected"):
        expect(page.locator("main")).to_contain_text(text)

    page.get_by_role("button", name="km", exact=True).click()
    expect(page.locator(f"{ROWS} td:first-child")).to_have_text(["2", "3", "1"])
    page.select_option("#filter-rail", "right")
    expect(page.locator(f"{ROWS} td:first-child")).to_have_text(["2", "3"])
    expect(page.locator("#strip .scatterlayer .point")).to_have_count(3)  # With the ring.
    page.locator("#strip .scatterlayer .point").first.click(force=True)
    expect(page.locator("#detail-expected")).to_have_text("Expected here: joint 7.")

    shown_km = "() => document.getElementById('strip').layout.xaxis.range"
    page.locator("#strip").scroll_into_view_if_needed()
    box = page.locator("#strip").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 50, steps=3)
    page.mouse.up()
    assert page.evaluate(shown_km) == pytest.approx([0.3, 0.45], abs=0.02)
    page.click("#strip-reset")
    assert page.evaluate(shown_km) == [0, 0.6]
    page.click("#strip-in")
    assert page.evaluate(shown_km) == pytest.approx([0.005, 0.205])  # About the open finding.


def test_a_users_text_stays_text(page, show, tmp_path):
    scans = [
        make_scan(text, 8, [(text, text, 0, 1)], [(text, text, 6, 8)], channels=(text,))
        for text in HOSTILE
    ]
    scans = [
        replace(it, problems=HOSTILE, findings=(replace(it.findings[0], expected=it.recording),))
        for it in scans
    ]
    show(scans, make_card(classes=[*HOSTILE, "normal"], recipe=HOSTILE[2]), failures=HOSTILE)
    for number, text in enumerate(HOSTILE):
        page.locator(ROWS).nth(number).click()
        page.click("#confirm")
        assert page.text_content("#detail-title").endswith(text)
        expect(page.locator("#strip .annotation-text").first).to_contain_text(text)
        page.locator("#strip .scatterlayer .point").first.hover(force=True)
        expect(page.locator("#strip .hovertext")).to_contain_text(f"expected: {text}")
    assert page.locator("main :is(script, a, img)").count() == 0
    confirmed = [it for it in download(page, tmp_path) if it["source"] == "confirmed"]
    assert [it["label"] for it in confirmed] == [guard(text) for text in HOSTILE]


def test_many_recordings_chart_together_fit_a_phone_and_print(page, show):
    page.set_viewport_size({"width": 360, "height": 740})
    scans = [
        make_scan(f"{'long_name' * 8}{at}.wav", 40, FOUND, [("left", "gap", 0, 2)])
        for at in range(12)
    ]
    show([replace(scan, basis="route") for scan in scans])
    markers = page.locator("#strip .scatterlayer .point")
    expect(markers).to_have_count(36 + 1)
    page.select_option("#strip-recording", "5")
    expect(markers).to_have_count(3)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    expect(page.locator(ROWS)).to_have_count(15)
    page.evaluate("() => dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(ROWS)).to_have_count(36)
    expect(page.locator("#unassessed table")).to_be_visible()


def test_a_run_that_was_not_heard_is_not_called_clear(page, show):
    unheard = [(rail, "silence", 0, 60) for rail in ("left", "right")]
    show([replace(make_scan(unheard=unheard, heading=None), normal_excerpts={})])
    expect(page.locator("#summary")).to_contain_text("Nothing could be assessed.")
    expect(page.locator("#download")).to_be_disabled()
    page.keyboard.type("jcxpl")
    expect(page.locator("#strip .hm")).to_have_count(2)


def test_a_model_without_a_normal_class_and_a_finding_without_an_excerpt(page, show):
    found = [("mono", "burn", 0, 30), ("mono", "oil", 30, 60)]
    scan = make_scan(found=found, channels=("mono",), heading=None)
    first, second = (replace(finding, severity_db=None) for finding in scan.findings)
    scan = replace(scan, findings=(first, replace(second, excerpt=None)), normal_excerpts={})
    show([scan], make_card(channels=[("mono", "FS")], classes=["burn", "oil"], normal=None))
    expect(page.locator("#spectrograms .hm")).to_have_count(1)
    expect(page.locator("#play-normal")).to_be_disabled()
    page.keyboard.press("j")
    expect(page.locator("#no-excerpt")).to_be_visible()
