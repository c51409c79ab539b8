"""The whole chain on simulated runs. This proves plumbing, not accuracy."""

import pytest

import railsense
from railsense.simulation.cart import Fault, Line, simulate_pass
from railsense.simulation.rig import Patch, simulate_run


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, railsense.demo(folder)


def test_the_demo_finds_its_faults_and_says_that_it_is_simulated(demo):
    folder, result = demo
    sites = {(site.label, site.rail, site.trend) for site in result.comparison.sites}
    assert {("corrugation", "right", "growing"), ("corrugation", "left", "new")} <= sites
    for page in (folder / "scan/report.html", folder / "sites/sites.html"):
        assert "Simulated" in page.read_text(encoding="utf-8")


def worst(model, line, label):
    findings = model.scan(simulate_pass(line, seed=5).recording).findings
    return next(finding for finding in findings if finding.label == label)


def test_a_single_wheel_burn_in_a_long_run_is_the_worst_finding(demo):
    line = Line(4000, (Fault("wheel_burn", "right", 2711),))
    finding = demo[1].model.scan(simulate_pass(line, seed=5).recording).findings[0]
    assert (finding.label, finding.channel) == ("wheel_burn", "right")
    assert (finding.start_m + finding.end_m) / 2 == pytest.approx(2711, abs=30)


@pytest.mark.parametrize(("label", "length_m"), [("corrugation", 50), ("wheel_burn", 0)])
def test_severity_rises_with_depth(demo, label, length_m):
    lines = [Line(300, (Fault(label, "left", 130, length_m, depth),)) for depth in (0.6, 1.2, 2.4)]
    mild, middling, deep = (worst(demo[1].model, line, label).severity_db for line in lines)
    assert mild + 2 < middling < deep - 2


def test_severity_rises_with_the_amount_of_sand(tmp_path):
    model = railsense.train(railsense.simulate("rig", tmp_path))
    runs = [simulate_run([Patch("sand", 8, 14, it)], length_m=20) for it in (0.3, 1.5, 8)]
    scans = [model.scan(run.recording) for run in runs]
    little, some, much = (
        next(
            it.severity_db
            for it in scan.findings
            if it.label == "sand" and it.start_m < 11 < it.end_m
        )
        for scan in scans
    )
    assert 0 < little < some < much
