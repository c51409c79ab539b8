"""`.plot()` and the HTML form of results."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import railsense
from railsense.recording.recording import Block

HOSTILE = "<script>$\\frac{$"


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = railsense.simulate("ride", tmp_path_factory.mktemp("rides"), passes=2, rate=100)
    for log in (folder / "gps").iterdir():
        log.rename(folder / "rides" / log.name)
    route = folder / "route.geojson"
    return railsense.scan(None, folder / "rides", folder / "scans", route=route, jobs=1).scans


def shown(result):
    """Return a result's figure, having drawn it, and its HTML."""
    figure, html = result.plot(), result._repr_html_()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "<script>" not in html
    return figure, html


def spans(axes, at):
    return [
        (it.vertices[:, 0].min(), it.vertices[:, 0].max())
        for it in axes.collections[at].get_paths()
    ]


def test_a_recording_shows_its_length_and_each_channel():
    recording = railsense.Recording.from_array(np.ones((2, 250)), 100, channels=["ax", HOSTILE])
    figure, html = shown(recording)
    assert figure.axes[0].get_xlim() == (0, 2.5)
    assert all(words in html for words in ("100 Hz", "2.5 s", "&lt;script&gt;"))


def test_showing_a_long_recording_does_not_read_it_all():
    def endless():
        for start in range(0, 10**12, 10**6):
            yield Block(start, np.empty((1, 10**6), np.float32))

    recording = replace(railsense.Recording.from_array([0.0], 1000), blocks=endless)
    assert "over 5 h 50 min" in recording._repr_html_()


def test_a_scan_shows_each_finding_where_it_is_and_what_was_not_assessed(scans):
    worst, *others = scans[0].findings
    scan = replace(scans[0], findings=(replace(worst, label=HOSTILE), *others))
    figure, html = shown(scan)
    level, speed = figure.axes
    np.testing.assert_allclose(spans(level, 1), [(it.start_s, it.end_s) for it in scan.findings])
    assert spans(level, 0)[0][0] == 0  # the ride begins at a stop
    assert 40 < np.nanmax(speed.lines[0].get_ydata()) < 60
    assert f"<td>{worst.severity_db:.1f}</td>" in html
    assert "standstill" in html


def test_a_scan_without_findings_or_levels_is_drawn_on_the_figure_given(scans):
    scan, figure = replace(scans[0], findings=(), ticks=None), Figure()
    assert scan.plot(figure) is figure
    assert "novelty" in figure.axes[0].get_ylabel()
    assert "0 findings" in shown(scan)[1]


def test_a_long_list_is_cut_and_crowded_numbers_stay_apart(scans):
    figure, html = shown(replace(scans[0], findings=scans[0].findings[:1] * 25))
    assert [text.get_text() for text in figure.axes[0].texts] == ["1, 2, 3, 4, 5, 6, 7, 8, 9, 10"]
    assert "And 15 more" in html


def test_a_comparison_shows_each_sighting_and_the_most_urgent_site(scans, tmp_path):
    comparison = railsense.compare(scans, tmp_path)
    figure, html = shown(comparison)
    (axes,) = figure.axes
    assert [it.get_text()[:10] for it in axes.get_yticklabels()] == ["2026-03-09", "2026-03-02"]
    assert len(axes.collections) == 2 + len(comparison.sightings())
    assert any(
        start < 0.26 < end
        for at in range(2, len(axes.collections))
        for start, end in spans(axes, at)
    )
    assert comparison.sites[0].site in html
    assert "0 sites" in shown(replace(comparison, sites=(), levels=None, has_chainage=False))[1]


def test_an_evaluation_shows_its_confusion_and_chance(tmp_path):
    rig = railsense.simulate("rig", tmp_path, runs=2)
    evaluation = railsense.evaluate(rig, recipe="spectrum-lr", channels="ax", jobs=1)
    figure, html = shown(evaluation)
    counts = np.array(evaluation.confusion)
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), counts / 8)
    assert f"{evaluation.accuracy:.1%} of windows" in html
    assert "<td>25.0%</td>" in html


def test_results_import_no_drawing_code_until_they_are_drawn():
    code = "import sys, railsense; railsense.Recording, railsense.Scan; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "railsense.reporting"} & set(loaded)
