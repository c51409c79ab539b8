"""The report in a real browser."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from report_scenes import HOSTILE, make_card, make_profile, make_scan, write_scan_folder

import railsense

FOUND = [
    ("left", "burn", 30.0, 32.0),
    ("right", "unknown", 10.0, 14.0),
    ("right", "burn", 50.0, 51.0),
]
ROWS = "#items tbody tr"
RANKS = f"{ROWS} td:first-child"
MARKERS = "#strip .scatterlayer .point"
"""With the ring around the open finding."""


@pytest.fixture
def show(page, tmp_path):
    def write_and_open(scans, card=None, **options):
        page.goto((write_scan_folder(tmp_path, scans, card, **options) / "report.html").as_uri())

    return write_and_open


def shows(page, chart, low, high):
    """Wait until a chart's horizontal axis runs from about `low` to about `high`."""
    page.wait_for_function(
        """([chart, ...ends]) => document.getElementById(chart).layout.xaxis.range
            .every((it, at) => Math.abs(it - ends[at]) < (ends[1] - ends[0]) / 10)""",
        arg=[chart, low, high],
    )


def ride(seconds, seed, whines=()):
    """Return stereo noise at 8 kHz. The second has a tone for 4 s from each of `whines`."""
    time = np.arange(seconds * 8000) / 8000
    samples = np.random.default_rng(seed).normal(0, 0.03, (len(time), 2))
    for start in whines:
        samples[:, 1] += 0.4 * np.sin(2 * np.pi * 1000 * time) * (abs(time - start - 2) < 2)
    return samples


def test_a_user_without_labels_scans_reviews_twice_and_has_a_classifier(page, cli, serve, tmp_path):
    (rides := tmp_path / "rides").mkdir()
    out = tmp_path / "it's out"
    for seed, (name, label) in enumerate(
        [('=a, "b".wav', "=Squeal é"), ("next.wav", " =squeal_é ")]
    ):
        soundfile.write(rides / name, ride(40, seed, whines=[10 + 15 * seed]), 8000)
        assert cli("scan", rides, "-o", out, "--speed", 36, "--jobs", 1).returncode == 0
        page.goto(serve(out))
        expect(page.locator("#model")).to_contain_text("its own ordinary track")
        page.select_option("#filter-status", "unreviewed")
        expect(page.locator(ROWS)).to_have_count(1)
        page.fill("#new-label", label)
        page.click("#confirm")
        expect(page.locator("#saved")).to_have_text("All marks are in marks.csv.")

    assert cli(*shlex.split(page.inner_text("#command"))[1:], "--jobs", 1).returncode == 0
    model = railsense.load(out / "reviewed.model")
    assert model.card.scores["events"]["labelled"] == 2
    soundfile.write(tmp_path / "later.wav", ride(12, 2, whines=[4]), 8000)
    named = [it for it in model.scan(tmp_path / "later.wav").findings if it.label != "unknown"]
    assert [(it.label, it.channel) for it in named] == [("=Squeal é", "right")]


def test_by_keyboard_marks_reach_every_view_and_nothing_is_marked_unseen(page, show):
    show([make_scan(found=FOUND)])
    page.locator(ROWS).first.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator(ROWS).nth(1)).to_be_focused()
    is_left = """(keys) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", {...keys, bubbles: true, cancelable: true}))"""
    assert page.evaluate(is_left, {"key": "F5"})
    assert page.evaluate(is_left, {"key": "p", "ctrlKey": True})
    page.keyboard.press("p")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    page.keyboard.press("Tab")
    expect(page.locator("#previous")).to_be_focused()

    page.keyboard.type("lNot Assessed\n")
    expect(page.locator("#refusal")).to_contain_text("reserved")
    page.fill("#new-label", "squat")
    page.click("#confirm")
    page.keyboard.type("xu")
    expect(page.locator("#detail-title")).to_contain_text("2. squat")
    page.keyboard.type("jx")
    expect(page.locator("#tiles")).to_contain_text(
        "To check2findingsReviewed21 relabelled, 1 rejected"
    )
    expect(page.locator("#tally > *")).to_contain_text(["burn 1", "squat 1"])
    expect(page.locator("#legend")).to_contain_text("squatfaint: rejected")
    expect(page.locator("#filter-label option")).to_have_text(["All labels", "burn", "squat"])

    page.get_by_role("button", name="To check: 2").click()
    expect(page.locator(RANKS)).to_have_text(["1", "2"])
    page.keyboard.type("x")  # It stays listed while it is open, so that Undo can reach it.
    expect(page.locator(RANKS)).to_have_text(["1", "2"])
    page.keyboard.type("u")

    page.fill("#filter-text", "nothing")
    page.keyboard.press("Escape")
    page.keyboard.type("xc")
    expect(page.locator("#detail-title")).to_have_text("No finding is listed")
    page.fill("#filter-text", "")
    expect(page.locator(f"{ROWS}.unreviewed")).to_have_count(1)


def test_the_list_and_the_charts_agree(page, show):
    scan = make_scan(found=FOUND, unheard=[("left", "handling", 40, 50)])
    blow = replace(scan.findings[1], kind="impact", peak=0.5, error_m=8.0, between="Cité – Odéon")
    joint = replace(scan.findings[2], expected="joint 7")
    scan = replace(scan, findings=(scan.findings[0], blow, joint), misfit="It is too quiet.")
    show(
        [replace(scan, profile=make_profile(scan))],
        failures=["broken.wav: is empty."],
        simulated=True,
    )
    expect(page.locator("main > *").first).to_contain_text("It is too quiet.")
    for text in (
        "Simulated data",
        "broken.wav: is empty.",
        "7.9% handling: the sensor",
        "1 expected",
    ):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator(f"{ROWS}:nth-child(2) td")).to_contain_text(
        ["impact", "right", "± 8 m", "Cité – Odéon", "peak 0.5 FS"]
    )
    levels = page.evaluate("() => document.getElementById('profile').data[1].z")
    assert [max(it or 0 for it in band) for band in levels] == [9, 0]
    expect(page.locator("#profile .ytick")).to_contain_text(["1–3 m", "100–300 mm"])

    page.get_by_role("button", name="km", exact=True).click()
    expect(page.locator(RANKS)).to_have_text(["2", "1", "3"])
    for _ in range(3):
        page.click("#plan-in")
    page.click("#strip-in")
    shows(page, "strip", 0.21, 0.41)  # About the open finding.
    shows(page, "profile", 0.21, 0.41)
    page.select_option("#filter-rail", "right")
    expect(page.locator(RANKS)).to_have_text(["2", "3"])
    shows(page, "strip", 0.02, 0.22)
    assert page.evaluate("() => document.getElementById('plan').data[1].customdata") == [1]

    page.click("#strip-reset")
    expect(page.locator(MARKERS)).to_have_count(3)
    page.locator(MARKERS).first.click(force=True)
    expect(page.locator("#detail-expected")).to_have_text("Expected here: joint 7.")
    page.wait_for_function("() => document.getElementById('plan').data[1].customdata[0] === 2")
    page.locator("#strip").scroll_into_view_if_needed()
    box = page.locator("#strip").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 50, steps=3)
    page.mouse.up()
    shows(page, "profile", 0.29, 0.45)

    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#filter-rail")).to_have_value("right")
    expect(page.locator(RANKS)).to_have_text(["2", "3"])
    expect(page.locator("#detail-title")).to_contain_text("3. burn")


def test_opening_a_finding_turns_the_chart_to_its_recording_but_a_filter_does_not(page, show):
    show([make_scan("a.wav", found=FOUND[:1]), make_scan("b.wav", found=FOUND[1:])])
    page.select_option("#filter-rail", "right")
    expect(page.locator("#strip-note")).to_contain_text("a.wav. Other recordings have all")
    page.locator(ROWS).last.click()
    expect(page.locator("#strip-recording")).to_have_value("1")
    expect(page.locator(MARKERS)).to_have_count(3)


def test_a_users_text_stays_text(page, show):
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
        assert page.text_content("#detail-title").endswith(text)
        page.fill("#new-note", text)
        page.click("#confirm")
        expect(page.locator("#strip .annotation-text").first).to_contain_text(text)
        page.locator(MARKERS).first.hover(force=True)
        expect(page.locator("#strip .hovertext")).to_contain_text(f"expected: {text}")
    assert page.locator("main :is(script, a:not([href^='#']), img)").count() == 0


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
    expect(page.locator("#clips .spectrogram")).to_have_count(1)
    page.keyboard.press("j")
    expect(page.locator("#excerpt-note")).to_contain_text("no picture and no sound")
