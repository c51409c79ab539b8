"""The page of sites, and the evidence in it."""

import base64
import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from report_scenes import (
    HOSTILE,
    make_comparison,
    make_mark,
    make_scan,
    page_data,
    write_scan_folder,
)

from railsense.history.marks_file import add_marks, read_marks
from railsense.history.sources import Source
from railsense.reading.options import ReadOptions
from railsense.reporting.compare_page import write_compare_page
from railsense.scanning.fingerprint import fingerprint

ROWS = "#items tbody tr"
IDS = f"{ROWS} .id"


def write(comparison, folder):
    write_compare_page(comparison, folder / "sites.html", folder=folder)
    return (folder / "sites.html").as_uri()


def with_recordings(comparison, folder):
    """Give pass n a sound with a tone of 500 (n + 1) Hz at the first site, and none elsewhere."""
    passes, time = [], np.arange(20 * 8000) / 8000
    for number, run in enumerate(comparison.passes):
        tone = 0.3 * np.sin(2 * np.pi * 500 * (number + 1) * time) * (abs(time - 11) < 1)
        soundfile.write(path := folder / run.name, np.column_stack([tone, 0 * tone]), 8000)
        source = Source(name=run.name, path=str(path), fingerprint=fingerprint(path))
        passes.append(replace(run, source=source))
    return replace(comparison, passes=passes)


def tones(folder):
    """Return the loudest frequency of each pass's clip at the first site."""
    data = page_data(folder, "sites.html")

    def loudest(clip):
        sound, rate = soundfile.read(io.BytesIO(base64.b64decode(clip["sound"].partition(",")[2])))
        return np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)

    return [at if at is None else loudest(data["clips"][at]) for at in data["visits"]["clip"][:4]]


def gap(one, other):
    sides = ("left", "right"), ("top", "bottom")
    return max(max(one[low] - other[high], other[low] - one[high]) for low, high in sides)


def test_each_pass_is_heard_at_the_site_also_after_its_recording_is_gone(tmp_path):
    comparison = with_recordings(make_comparison(["new"]), tmp_path)
    (tmp_path / "ride_1.wav").write_bytes((tmp_path / "ride_3.wav").read_bytes())
    write(comparison, tmp_path)
    assert tones(tmp_path) == [500, None, 1500, 2000]
    for path in tmp_path.glob("*.wav"):
        path.unlink()
    # The last page has what it had. The scan of the pass that was overwritten has its finding.
    overwritten = comparison.passes[1]
    scan = make_scan(overwritten.name, found=[("left", "burn", 10.0, 12.0)])
    write_scan_folder(
        tmp_path / "scan", [replace(scan, fingerprint=overwritten.source.fingerprint)]
    )
    comparison.passes[1] = replace(overwritten, folder=str(tmp_path / "scan"))
    write(comparison, tmp_path)
    assert tones(tmp_path) == [500, 1000, 1500, 2000]


def test_a_tilted_sensor_is_shown_by_its_vertical(tmp_path):
    comparison, time = make_comparison(["new"], passes=2), np.arange(2000) / 100
    up, aside = np.array([0.6, 0, 0.8]), np.array([0, 1, 0])
    shaking = np.outer(9.81 + np.sin(2 * np.pi * 5 * time), up) + np.outer(
        3 * np.sin(40 * time), aside
    )
    np.savetxt(path := tmp_path / "ride.csv", shaking, "%.5f", ",")
    reading = ReadOptions.parse(rate=100, columns="ax,ay,az", units="acc=m/s^2")
    run = replace(comparison.passes[1], source=Source(name="ride", path=str(path), reading=reading))
    (site,) = comparison.sites
    site = replace(site, history=[it._replace(channel="ax+ay+az") for it in site.history])
    write(replace(comparison, sites=[site], passes=[comparison.passes[0], run]), tmp_path)
    (clip,) = page_data(tmp_path, "sites.html")["clips"]
    assert (clip["axis"], clip["peak"]) == ("vertical", pytest.approx(1, abs=0.05))


def test_tiles_rows_and_marks_agree(page, serve, tmp_path):
    comparison = with_recordings(make_comparison(["growing", *["steady"] * 4, "stale"]), tmp_path)
    sites = [replace(it, expected="switch") if it.site == "S4" else it for it in comparison.sites]
    from_scan = make_mark("relabelled", ("left", 50, 52), label="squat", recording="ride_1.wav")
    write(replace(comparison, sites=sites, marks=[from_scan], notices=[HOSTILE[1]]), tmp_path)
    page.goto(serve(tmp_path))
    expect(page.locator("main > *").first).to_have_text(HOSTILE[1])
    expect(page.locator("#clips figcaption")).to_contain_text(
        ["2026-03-23 13.0 dB", "2026-03-02 clear"]
    )
    page.keyboard.press("n")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")

    page.get_by_role("button", name="Steady: 4").click()
    expect(page.locator(IDS)).to_have_text(["S1", "S2", "S3", "S4"])
    expect(page.locator("#detail-title")).to_contain_text("S1: squat")
    page.keyboard.type("ujx")
    for day, row in (("2026-03-20", "repaired, but back"), ("2026-03-24", "repaired2026-03-24")):
        page.locator(ROWS, has_text="S3").click()
        page.fill("#repaired-on", day)
        page.click("#repair")
        expect(page.locator(ROWS, has_text="S3")).to_contain_text(row)
    expect(page.locator("#tiles .live")).to_contain_text(
        ["Steady2", "Stale1", "Repaired1", "Rejected1"]
    )
    expect(page.locator("#saved")).to_have_text("All marks are in marks.csv.")
    assert [
        (it.site, it.mark, it.recording, bool(it.undone_at)) for it in read_marks([tmp_path])
    ] == [
        ("", "relabelled", "ride_1.wav", True),
        ("S2", "rejected", "ride_3.wav", False),
        *[("S3", "repaired", "ride_3.wav", False)] * 2,
    ]


def test_a_long_line_shows_every_peak_and_overprints_nothing(page, tmp_path):
    comparison = make_comparison(["steady"] * 40, spacing_m=30, stops=((HOSTILE[3], 3000.0),))
    add_marks(tmp_path, [make_mark("rejected", site="S7")])
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(write(comparison, tmp_path) + "#S33")
    expect(page.locator(f"{ROWS}[aria-current=true] .id")).to_have_text("S33")
    expect(page.locator("#strip .textpoint")).to_contain_text([HOSTILE[3], "S33"])
    for drawn in (
        "#strip .textpoint",
        "#strip .scatterlayer .point[style*='opacity: 1; stroke-width: 0.5']",
    ):
        boxes = page.locator(drawn).evaluate_all("all => all.map(it => it.getBoundingClientRect())")
        assert len(boxes) > 1
        assert all(gap(one, other) > -1 for one, other in combinations(boxes, 2))
    expect(page.locator("#strip-note")).to_contain_text("zoom in for the rest")
    first, *_, latest = page.evaluate("() => document.getElementById('strip').data.at(-1).z")
    assert (first[0], first[-1], max(latest), latest[-1]) == (0, None, 13, 0)


def test_without_chainage_levels_or_positions_no_distance_is_shown(page, tmp_path):
    comparison = make_comparison(["new", None], has_chainage=False, levels=None)
    unplaced = dict.fromkeys(("start_m", "end_m", "latitude", "longitude", "error_m"))
    page.goto(
        write(
            replace(comparison, sites=[replace(it, **unplaced) for it in comparison.sites]),
            tmp_path,
        )
    )
    expect(page.locator(ROWS).last).to_contain_text("one pass")
    expect(page.locator("#strip .hm")).to_have_count(2)
    assert "km" not in page.inner_text("body").replace(str(tmp_path), "")
