"""How long the pages take to write, and a mark to keep. Run: python -m benchmarks.pages"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness import duration, heading, race, row
from railsense.history.marks_file import add_marks
from railsense.reporting.compare_page import write_compare_page
from railsense.reporting.scan_folder import write_reports

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from report_scenes import make_card, make_comparison, make_mark, make_profile, make_scan


def scans(count, seconds, every_s):
    """Return stereo rides at 22 kHz with a finding every so often."""
    found = [("left", "burn", at, at + 1) for at in range(2, seconds - 2, every_s)]
    rides = (make_scan(f"{at}.wav", seconds, found, rate=22050) for at in range(count))
    return [replace(ride, profile=make_profile(ride)) for ride in rides]


def report(name, folder, page, work):
    (seconds,) = race(work, rounds=3)
    row(name, duration(seconds), f"{(folder / page).stat().st_size / 1e6:.1f} MB")


def main():
    heading("Pages and marks", "work", "time", "file")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, rides in {
            "Report: 2 minutes, 6 findings": scans(1, 120, 20),
            "Report: 10 hours, 1,800 findings": scans(1, 36000, 20),
            "Report: 1,000 recordings of 10 s": scans(1000, 10, 20),
        }.items():
            write = partial(write_reports, rides, make_card(22050), folder)
            report(title, folder, "report.html", write)
        comparison = make_comparison(["steady"] * 1000, passes=200, length_m=50_000, spacing_m=49)
        write = partial(write_compare_page, comparison, folder / "sites.html")
        report("Sites: 1,000 on 200 passes, no recordings", folder, "sites.html", write)
        add_marks(folder, [make_mark(label="burn") for _ in range(1000)])
        report(
            "One mark more than 1,000",
            folder,
            "marks.csv",
            lambda: add_marks(folder, [make_mark()]),
        )


if __name__ == "__main__":
    main()
