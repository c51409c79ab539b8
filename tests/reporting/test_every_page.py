"""Each page on a desk, on a phone and on paper in Chromium, and once in Firefox."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from playwright.sync_api import expect
from report_scenes import (
    MONDAY,
    make_comparison,
    make_mark,
    make_profile,
    make_scan,
    write_scan_folder,
)

import railsense
from railsense.history.marks_file import add_marks
from railsense.reporting.compare_page import write_compare_page

PAGES = ("report.html", "sites.html", "study.html")
TRENDS = ("growing", "new", "returned", "steady", "improving", "stale", "clear once", "gone")
FOUND = [("left", "burn", 30.0, 32.0), ("right", "unknown", 10.0, 14.0)]
STOPS = [(rail, "standstill", at, at + 2) for at in (0, 20, 38) for rail in ("left", "right")]
NOTE = "Ground on Tuesday, but the second half is still rough"
PRINTED = {
    "report.html": ("1 to 20 of 20", "relabelled Tuesday, 0.300 20 47.00100, 2026-03-02"),
    "sites.html": ("1 to 24 of 24", "relabelled Tuesday, S0 0.100 20 47.00033, 2026-05-18 11 21"),
    "study.html": ("class 1", "railsense"),
}
"""Some words of each page on paper, and those that its first sheet must have."""
A4_PX = 688
"""The width between the margins."""
CUT = """() => [...document.querySelectorAll("html, body:has(#items) .scroll")]
    .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.outerHTML.slice(0, 60))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """All three pages, with every column that they can have and long names in them."""
    folder = tmp_path_factory.mktemp("pages")
    named = {
        "kind": "impact",
        "peak": 12.5,
        "error_m": 12.0,
        "between": "Saint-Germain-des-Prés – Saint-Sulpice",
    }
    scans = [make_scan(f"{'long_name' * 4}{at}.wav", 40, FOUND, STOPS) for at in range(10)]
    scans = [
        replace(
            scan,
            findings=tuple(replace(it, **named) for it in scan.findings),
            basis="route",
            start=MONDAY,
            profile=make_profile(scan),
        )
        for scan in scans
    ]
    add_marks(
        folder,
        [
            make_mark(
                "relabelled",
                label="rolling_contact_fatigue",
                note=NOTE,
                site="S0",
                file=scans[0].path,
            )
        ],
    )
    write_scan_folder(folder, scans)
    write_compare_page(make_comparison(TRENDS * 3, passes=12), folder / "sites.html", folder=folder)
    for number in range(8):
        (clips := folder / "clips" / f"class {number % 2}").mkdir(exist_ok=True, parents=True)
        noise = np.random.default_rng(number).normal(0, 0.01 + 0.1 * (number % 2), 8000)
        soundfile.write(clips / f"{number}.wav", noise, 8000)
    options = {"classifiers": "lr", "features": "mfcc", "ctgan": False, "paper": False, "jobs": 1}
    railsense.study("faults", folder / "clips", folder, **options)
    return folder


@pytest.mark.parametrize("name", PAGES)
def test_no_column_is_cut_on_a_desk_a_phone_or_a_sheet(page, folder, program, name):
    page.goto((folder / name).as_uri())
    page.locator("details").evaluate_all("all => all.forEach((it) => (it.open = true))")
    for width in (1366, 1024, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(f"() => ({CUT})().length === 0", timeout=10_000)
        if name != "study.html":
            expect(page.locator("#items.cards")).to_have_count(int(width == 390))
            expect(page.locator("#items tbody tr")).to_have_count(15)
            shown = page.locator("#items tbody tr").first.inner_text()
            assert all(
                it in shown for it in ("left", "Sulpice", "2026-0", "± ", "relabelled", NOTE)
            )
    page.set_viewport_size({"width": A4_PX, "height": 800})
    page.emulate_media(media="print")
    page.evaluate("() => dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("() => document.documentElement.scrollWidth") == A4_PX
    page.pdf(path=(pdf := folder / f"{name}.pdf"), format="A4")
    text = subprocess.check_output([program("pdftotext"), "-raw", pdf, "-"], text=True)
    anywhere, first_sheet = PRINTED[name]
    assert anywhere in text
    assert set(first_sheet.split()) <= set(text.partition("\f")[0].split())


def test_firefox_draws_every_page(folder, program, tmp_path):
    """Side by side in one window, as starting Firefox takes longer than drawing them."""
    frames = (
        f'<iframe src="{(folder / it).as_uri()}" width=1300 height=2000></iframe>' for it in PAGES
    )
    style = "<style>body{margin:0;display:flex}iframe{border:0;flex:none}</style>"
    (tmp_path / "all.html").write_text(f"<!doctype html>{style}{''.join(frames)}")
    (tmp_path / "profile").mkdir()
    settings = "network.dns.disabled", "devtools.console.stdout.content"
    (tmp_path / "profile/user.js").write_text(
        "".join(f'user_pref("{it}", true);\n' for it in settings)
    )
    command = [
        program("firefox-esr"),
        "--headless",
        "--no-remote",
        "--profile",
        tmp_path / "profile",
    ]
    command += [
        "--window-size=3900,2000",
        "--screenshot",
        tmp_path / "all.png",
        (tmp_path / "all.html").as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert not re.findall(f".*{folder.name}.*", done.stdout + done.stderr)
    report, sites, study = np.split(
        (255 * imread(tmp_path / "all.png")[..., :3]).round(), 3, axis=1
    )

    def pixels(picture, colour):
        return (picture == list(bytes.fromhex(colour))).all(axis=-1).sum()

    assert pixels(report, "bfe0cb") > 2000  # The chart's band of assessed track,
    assert pixels(report, "440154") > 2000  # a spectrogram's floor,
    assert pixels(sites, "9aa5b0") > 2000  # what the map's first pass did not assess,
    assert min(pixels(it, "e5f0fa") for it in (report, sites)) > 2000  # the open row,
    assert (np.ptp(study[200:], axis=-1) > 100).sum() > 2000  # and a figure in colour.
