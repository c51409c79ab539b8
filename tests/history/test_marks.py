"""Marks: what they add up to, where they belong, their file, and what they teach."""

import csv
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_scenes import HOSTILE, MONDAY, make_comparison, make_mark, make_scan, write_scan_folder

from railsense import RailsenseError
from railsense.history.lessons import is_review, read_lessons
from railsense.history.marks import Span, Target, merged, place_marks, rulings
from railsense.history.marks_file import add_marks, read_marks
from railsense.history.sources import Source
from railsense.reading.options import ReadOptions
from railsense.reporting.compare_page import write_compare_page
from railsense.scanning.fingerprint import fingerprint

RUN = Source(name="run.wav")
FOUND = [
    ("left", "burn", 30.0, 32.0),
    ("right", "unknown", 10.0, 14.0),
    ("right", "burn", 10.0, 11.0),
]


def findings(*spans, source=RUN):
    return [Target(None, [Span(source, *span)]) for span in spans]


def undone(mark):
    return mark.model_copy(update={"undone_at": MONDAY})


def scanned(tmp_path, name="run.wav", content=b"samples", **changes):
    """Return a scan of a file that exists."""
    (path := tmp_path / name).write_bytes(content)
    scan = make_scan(name, found=FOUND, unheard=[("left", "clipping", 40, 50)])
    return replace(scan, path=str(path), fingerprint=fingerprint(path), **changes)


def on(scan):
    return {"recording": scan.recording, "file": scan.path, "fingerprint": scan.fingerprint}


def taught(lessons, label):
    return [(it.channel, it.start_s, it.end_s) for it in lessons.examples if it.label == label]


def test_later_marks_decide_and_undo_brings_back_the_name():
    named = make_mark("relabelled", label="squat", note="deep")
    wrong, noted = make_mark("rejected"), make_mark("noted", note="by the pole")
    targets = findings(("left", 30, 32))
    (said,) = rulings([noted, wrong, named], targets)
    assert (said.mark, said.label, said.note) == ("rejected", "squat", "deep / by the pole")
    assert rulings([named, wrong, undone(wrong)], targets)[0].mark == "relabelled"
    assert rulings([undone(named), named], targets) == [None]


@given(st.permutations(range(5)))
def test_lists_of_marks_merge_alike_in_any_order(order):
    one, two, three = (make_mark() for _ in range(3))
    marks = [one, two, undone(two), three, one]
    assert merged(*([marks[at]] for at in order)) == [one, undone(two), three]


@pytest.mark.parametrize(
    ("spans", "places"),
    [
        ([("left", 29.5, 33)], [0]),  # Another model cuts its windows elsewhere,
        ([("left", 31, 31.25)], [0]),  # or finds only the blow,
        ([("ax+ay+az", 30, 32)], [0]),  # or listens to other channels.
        ([("left", 28, 34), ("left", 30, 32), ("left", 32, 33)], [1]),
        ([("right", 30, 32)], []),
        ([("left", 32.5, 34)], []),
        ([("left", 0, 60)], []),  # Rejecting two seconds says nothing of a minute.
    ],
)
def test_a_mark_goes_to_the_likest_finding(spans, places):
    assert place_marks([make_mark()], findings(*spans)) == [places]


def test_a_confirmed_blow_is_the_stretch_that_peaks_there_but_a_rejected_one_is_not():
    marks = [make_mark(it, ("left", 31, 31.5)) for it in ("confirmed", "rejected")]
    assert place_marks(marks, findings(("left", 20, 35, 31.25))) == [[0], []]
    assert place_marks(marks, findings(("left", 20, 35, 22.0))) == [[], []]
    assert place_marks(
        [make_mark("rejected", ("left", 20, 35))], findings(("left", 31, 31.5, 31.25))
    ) == [[0]]


def test_a_mark_follows_its_recording_and_not_its_name(tmp_path):
    scan = scanned(tmp_path)
    moved = Source(name="week 1/a.wav", path="/elsewhere/a.wav", fingerprint=scan.fingerprint)
    overwritten = Source.of(scanned(tmp_path, content=b"next week's"))
    targets = [
        it for source in (overwritten, moved) for it in findings(("left", 30, 32), source=source)
    ]
    assert place_marks([make_mark(**on(scan))], targets) == [[1]]


def test_a_site_keeps_its_mark_without_the_sighting_and_gets_those_of_its_findings():
    sites = [Target("A", []), Target("B", [Span(RUN, "left", 30, 32)])]
    assert place_marks([make_mark(site="A"), make_mark(site="Z"), make_mark()], sites) == [
        [0],
        [1],
        [1],
    ]


def test_the_file_keeps_text_as_text_and_a_persons_own_columns(tmp_path):
    marks = [make_mark("relabelled", label=it, note=it, recording=it) for it in HOSTILE]
    add_marks(tmp_path, marks)
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[1][1] == "'=1+1"
    with (tmp_path / "marks.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([*row, "crew"] for row in rows)
    marks.append(make_mark("repaired", repaired_on=date(2026, 3, 4)))
    assert add_marks(tmp_path, marks[-1:]) == read_marks([tmp_path]) == marks
    assert (tmp_path / "marks.csv").read_text(encoding="utf-8").count(",crew\n") == len(rows)


@pytest.mark.parametrize("saved", ["31.03.2026", "3/31/2026", "31/03/26", "2026/3/31 0:00"])
def test_a_date_that_a_spreadsheet_has_respelt_is_read(tmp_path, saved):
    add_marks(tmp_path, [make_mark("repaired", repaired_on=date(2026, 3, 31))])
    path = tmp_path / "marks.csv"
    path.write_bytes(path.read_bytes().replace(b"2026-03-31", saved.encode()))
    assert read_marks([tmp_path])[0].repaired_on == date(2026, 3, 31)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-5], "line 3: is no mark"),
        (lambda text: text.replace(b"confirmed", b"confrimed"), "line 2: is no mark"),
        (lambda text: text.replace(b"burn", b'"burn'), "quote is never closed"),
        (lambda text: text.replace(b"label", b'"label', 1), "quote is never closed"),
        (lambda text: text.replace(b"2026-03-04", b"03/04/2026"), "may be the month"),
        (lambda text: text.partition(b"\n")[2], "has no column"),
        (lambda text: b"\0" * len(text), "not a table of marks"),
        (lambda text: text + text.splitlines()[1].replace(b"burn", b"squat"), "id of another"),
        (lambda _: b"call the depot", "not a table of marks"),
    ],
)
def test_a_damaged_file_is_reported_and_left_as_it_is(tmp_path, damage, message):
    add_marks(
        tmp_path, [make_mark(label="burn"), make_mark("repaired", repaired_on=date(2026, 3, 4))]
    )
    path = tmp_path / "marks.csv"
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(RailsenseError, match=f"marks.csv.*{message}.*left as it is"):
        add_marks(tmp_path, [make_mark()])
    assert path.read_bytes() == damaged


def test_ordinary_track_is_assessed_apart_and_clear_of_findings_on_either_rail(tmp_path):
    ordinary = Source.of(scanned(tmp_path)).ordinary
    starts = {rail: [it[1] for it in ordinary if it[0] == rail] for rail in ("left", "right")}
    assert starts["right"] == [*range(8), *range(16, 28), *range(34, 60)]
    assert not [start for start in starts["left"] if 40 <= start <= 49]


def test_a_folder_teaches_all_its_reviews_with_how_each_file_was_read(tmp_path):
    old, gone = scanned(tmp_path, "old.csv", b"1"), scanned(tmp_path, "gone.wav", b"2")
    scan = scanned(tmp_path, reading=ReadOptions(rate=200))
    folder = write_scan_folder(tmp_path / "scans", [scan])
    (tmp_path / "gone.wav").unlink()
    add_marks(
        folder,
        [
            make_mark(
                "relabelled", ("ax+az", 5, 7), label="squat", read_with='{"rate":50}', **on(old)
            ),
            make_mark("confirmed", label="oil", **on(gone)),
            make_mark("rejected", ("right", 10, 14), **on(scan)),
            make_mark("confirmed", ("right", 10, 11), label="burn", **on(scan)),
            undone(make_mark("relabelled", label="slip", **on(scan))),
        ],
    )
    lessons = read_lessons(folder, "smooth")
    assert {it.label for it in lessons.examples} == {"squat", "burn", "smooth"}
    assert (taught(lessons, "squat"), taught(lessons, "burn")) == (
        [(None, 5, 7)],
        [("right", 10, 11)],
    )
    # Of the rejected finding, all but the part that is a confirmed burn.
    assert [it for it in taught(lessons, "smooth") if 8 < it[1] < 16] == [("right", 11, 14)]
    assert {path.name: it.rate for path, it in lessons.readings.items()} == {
        "old.csv": 50,
        "run.wav": 200,
    }
    assert ["gone.wav is gone" in it for it in lessons.problems] == [True]


def test_a_site_teaches_the_sightings_that_were_looked_at_and_no_later_ones(tmp_path):
    comparison = make_comparison(["steady"])
    scans = [scanned(tmp_path, run.name, run.name.encode()) for run in comparison.passes]
    passes = [
        replace(run, source=Source.of(it)) for run, it in zip(comparison.passes, scans, strict=True)
    ]
    write_compare_page(replace(comparison, passes=passes), tmp_path / "sites.html")
    add_marks(
        tmp_path,
        [make_mark("relabelled", ("left", 10, 12), label="squat", site="S0", **on(scans[2]))],
    )
    squats = [it.path.name for it in read_lessons(tmp_path).examples if it.label == "squat"]
    assert squats == ["ride_1.wav", "ride_2.wav"]


def test_what_has_nothing_to_teach_says_so(tmp_path):
    scan = scanned(tmp_path)
    folder = write_scan_folder(tmp_path / "scans", [scan])
    with pytest.raises(RailsenseError, match="no marks to learn from"):
        read_lessons(folder)
    add_marks(folder, [make_mark(label="burn", **on(scan))])
    (tmp_path / "run.wav").write_bytes(b"next week's")
    with pytest.raises(RailsenseError, match="has changed since it was scanned"):
        read_lessons(folder / "marks.csv")
    download = (folder / "marks.csv").rename(tmp_path / "marks-1.csv")
    assert is_review(download)
    with pytest.raises(RailsenseError, match="--import"):
        read_lessons(download)
