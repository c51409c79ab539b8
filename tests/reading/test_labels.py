"""DATA: manifests, class folders and label tracks."""

import pytest

import railsense
from railsense.reading.labels import Example, read_examples
from railsense.reading.rows import read_rows


@pytest.fixture
def data(tmp_path):
    for name in ("normal/a.wav", "normal/day 2/b.wav", "Öl/c.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def manifest(folder, text, encoding="utf-8", name="manifest.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def test_class_folders(data):
    examples = read_examples([data])
    assert [(each.path.name, each.label) for each in examples] == [
        ("a.wav", "normal"),
        ("b.wav", "normal"),
        ("c.wav", "Öl"),
    ]
    assert len({each.run for each in examples}) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "file,label,run,fold,start_s,end_s\nÖl/c.wav,Öl,r,1,1.5,1200.5\n",
        "Spring runs;;\r\n\r\n File ;Label;note;Run;Fold;Start (s);End (s);\r\n"
        'Öl\\c.wav; Öl ;"a; b";r;1,0;1,5;1.200,5;\r\n;;;;;;;\r\n',
        "label\tend_s\tstart_s\tfold\trun\tfilename\nÖl\t1200.5\t1.5\t1\tr\t{folder}/Öl/c.wav",
    ],
)
def test_manifests_as_spreadsheets_save_them(data, text, encoding):
    path = manifest(data, text.format(folder=data), encoding, "list.csv")
    assert read_examples([path]) == [Example(data / "Öl/c.wav", "Öl", "r", "1", 1.5, 1200.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\nnormal/a.wav,x\nlost.wav,x\n", "line 3: there is no file lost.wav"),
        ("file,label\nnormal/a.wav,\n", "line 2: has no label"),
        ("file,kind\nnormal/a.wav,x\n", "no column named label"),
        ("file,label,start_s\nnormal/a.wav,x,soon\n", "line 2: start_s is 'soon'"),
        ("file,label,start_s,end_s\nnormal/a.wav,x,2,1\n", "line 2: .*later than start_s"),
        ("file,label,fold\nnormal/a.wav,x,1\nÖl/c.wav,y,\n", "line 3: has no fold"),
        ("file,label\nnormal/a.wav,oil, heavy\n", "line 2: has more cells"),
        ("file\tlabel\tend_s\nnormal/a.wav\tx\t1,250\n", "may mean 1250 or 1.25"),
        ("file,label\n", "holds no recordings"),
    ],
)
def test_a_wrong_manifest_names_the_line(data, text, message):
    manifest(data, text)
    with pytest.raises(railsense.RailsenseError, match=message):
        read_examples([data])


def test_a_file_in_two_sources_is_one_run(data):
    first = manifest(data, "file,label,end_s\nnormal/a.wav,x,1\n", name="first.csv")
    second = manifest(data / "Öl", "file,label,start_s\n../normal/a.wav,y,1\n")
    one, other = read_examples([first, second, first])
    assert one.run == other.run
    manifest(data, "file,label,run\nnormal/a.wav,x,monday\n", name="first.csv")
    assert {each.run for each in read_examples([second, first])} == {"monday"}


def test_a_label_may_hold_for_one_rail(data):
    manifest(data, "file,label,channel\nnormal/a.wav,burn,Left\nÖl/c.wav,oil,both\n")
    assert [each.channel for each in read_examples([data])] == ["left", None]


def test_labels_that_differ_only_in_case_are_pointed_out(data):
    manifest(data, "file,label\nnormal/a.wav,Oil\nÖl/c.wav,oil\n")
    problems = []
    assert len(read_examples([data], report=problems.append)) == 2
    assert "'Oil' and 'oil'" in problems[0]


@pytest.mark.parametrize("source", [".", "run.wav", "run.txt"])
def test_a_label_track_beside_a_recording(tmp_path, source):
    (tmp_path / "run.wav").touch()
    (tmp_path / "run.txt").write_text("0,5\t2\twheel burn\n\\\t10\t90\n3\t3\tpoint\n4\t9\tnormal\n")
    problems = []
    examples = read_examples([tmp_path / source], report=problems.append)
    assert "1 label" in problems[0]
    stretches = [(each.path.name, each.label, each.start_s, each.end_s) for each in examples]
    assert stretches == [("run.wav", "wheel burn", 0.5, 2), ("run.wav", "normal", 4, 9)]


def test_a_bare_recording_has_no_label(data):
    assert read_examples([data / "normal/a.wav"])[0].label is None


def test_guarded_text_comes_back_as_it_was(tmp_path):
    (row,) = read_rows(manifest(tmp_path, "Name,KM\n'=joint,−1.5\n"))
    assert (row["name"], row.number("km"), row["absent"], row.line) == ("=joint", -1.5, "", 2)


def test_a_manifest_may_carry_an_amount(data):
    manifest(data, "file;label;Oil (ml)\nnormal/a.wav;x;0\nÖl/c.wav;oil;2,5\n")
    assert [each.amount for each in read_examples([data], amount="oil (ml)")] == [0, 2.5]
    assert read_examples([data])[1].amount is None
    (alone,) = read_examples([manifest(data, "file,ml\nÖl/c.wav,2\n", name="a.csv")], amount="ml")
    assert (alone.label, alone.amount) == (None, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label,ml\nnormal/a.wav,x,\n", "line 2: has no"),
        ("file,label,ml\nnormal/a.wav,x,much\n", "line 2: .*'much'.*not a number"),
        ("file,label\nnormal/a.wav,x\n", "no column named ml"),
    ],
)
def test_an_amount_that_is_missing_is_refused(data, text, message):
    with pytest.raises(railsense.RailsenseError, match=message):
        read_examples([manifest(data, text)], amount="ml")
    with pytest.raises(railsense.RailsenseError, match="needs a manifest"):
        read_examples([data / "Öl"], amount="ml")


@pytest.mark.parametrize("source", [".", "run.wav", "track"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.TXT", "0.5\t2\twheel burn\n4\t9\tnormal\n"),
        ("RUN.txt", "0.5\t2\twheel burn\t\r\n4\t9\tnormal\t"),
        ("run.txt", "start\tend\tlabel\n0.5\t2\twheel burn\n4\t9\tnormal\n"),
        ("run.txt", "Anfang\tEnde\tBefund\n0,5\t2\twheel burn\n4\t9\tnormal\n"),
        ("run.txt", "# Monday, line 4\n\n0.5\t2\twheel burn\n# 2\t3\tout\n4\t9\tnormal\n"),
        ("run.txt", "0.5,2,wheel burn\n4,9,normal\n"),
        ("run.txt", "0.5 2 wheel burn\n4 9 normal\n"),
        ("run_labels.csv", '"0,5";"2";"wheel burn"\n"4";"9";"normal"\n'),
        ("run.csv", "Name,Start (ms),Duration (ms)\nwheel burn,500,1500\nnormal,4000,5000\n"),
        ("run.wav.txt", "0:00.5\t0:02\twheel burn\n0:04\t0:09\tnormal\n"),
    ],
)
def test_a_label_track_is_used_however_it_was_saved(tmp_path, name, text, source):
    (tmp_path / "run.wav").touch()
    track = manifest(tmp_path, text, name=name)
    examples = read_examples([track if source == "track" else tmp_path / source])
    stretches = [(each.path.name, each.label, each.start_s, each.end_s) for each in examples]
    assert stretches == [("run.wav", "wheel burn", 0.5, 2), ("run.wav", "normal", 4, 9)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.txt", "2\t1\tburn\n", "line 1: is not a label"),
        ("run.txt", "1\t2\tburn\nsoon\t9\toil\n", "line 2: start is 'soon'"),
        ("run.txt", "soon\t2\tburn\n3\t9\toil\n", "line 1"),
        ("run.txt", '1\t2\t"burn\n3\t9\toil\n', "quote"),
        ("rum.txt", "1\t2\tburn\n", "no recording of the same name"),
        ("labels.csv", "file,label\nrun.wav,burn\n", "Pass this file as DATA"),
        ("manifest.csv", "file,label,start_m\nrun.wav,burn,1\nrun.wav,oil,9\n", "not in seconds"),
        ("manifest.csv", "file,label,Start (samples)\nrun.wav,burn,4800\n", "not in seconds"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(tmp_path, name, text, message):
    (tmp_path / "run.wav").touch()
    manifest(tmp_path, text, name=name)
    with pytest.raises(railsense.RailsenseError, match=message):
        read_examples([tmp_path])


@pytest.mark.parametrize(
    "text", ["Recorded on 2 May, at 3 pm.\n", "time,lat,lon\n1,47,8\n2,47,8\n", "$GPRMC,1,A\n"]
)
def test_a_note_or_a_log_beside_a_recording_is_no_label_track(tmp_path, text):
    (tmp_path / "run.wav").touch()
    manifest(tmp_path, text, name="run.txt")
    assert [each.label for each in read_examples([tmp_path])] == [None]


@pytest.mark.parametrize(
    "text",
    [
        "file,label,Start time,End time,side\nnormal/a.wav,x,1.5,62,L\n",
        "file,label,from,to,rail\nnormal/a.wav,x,0:01.5,1:02,left\n",
        "file,label,from,to,turn,Which rail\nnormal/a.wav,x,1.5,62,right,Left rail\n",
        "file,label,from,to,onset_ms,offset_ms,side\nnormal/a.wav,x,Bern,Thun,1500,62000,left\n",
        "file,label,start_s,duration,Channel,start_m\nnormal/a.wav,x,1.5,60.5,left,900\n",
    ],
)
def test_a_manifests_stretch_and_side_go_by_many_names(data, text):
    (example,) = read_examples([manifest(data, text)])
    assert (example.start_s, example.end_s, example.channel) == (1.5, 62, "left")


def test_a_scans_own_track_names_the_channel(tmp_path):
    (tmp_path / "run.wav").touch()
    text = "1\t2\tburn [left rail, right channel]\n3\t4\tunknown [rough]\n5\t6\toil [2 ml]\n"
    examples = read_examples([manifest(tmp_path, text, name="run.txt")])
    labels = [(each.label, each.channel) for each in examples]
    assert labels == [("burn", "right"), ("unknown", None), ("oil [2 ml]", None)]


@pytest.mark.parametrize(
    "stretch",
    ["t0,t1", "time_start,time_end", "tmin,tmax", "Time from,Time to", "offset,duration"],
)
def test_other_names_for_a_stretch(data, stretch):
    path = manifest(data, f"file,label,{stretch}\nnormal/a.wav,squat,2,5\n")
    (example,) = read_examples([path])
    assert (example.start_s, example.end_s) == (2, 7 if "duration" in stretch else 5)


def test_a_stretch_under_unknown_names_is_refused(data):
    with pytest.raises(railsense.RailsenseError, match="clip_start"):
        read_examples([manifest(data, "file,label,clip_start,clip_end\nnormal/a.wav,squat,2,5\n")])
    path = manifest(data, "file,label,shift_start\nnormal/a.wav,squat,06:00\n")
    assert read_examples([path])[0].start_s is None


@pytest.mark.parametrize("name", ["Comment", "fault", "Befund"])
def test_a_track_s_only_text_is_its_label(data, name):
    manifest(data, f"Start time;End time;{name}\n1,5;2,5;squat\n", name="normal/a.txt")
    (example,) = read_examples([data / "normal/a.wav"])
    assert (example.label, example.start_s, example.end_s) == ("squat", 1.5, 2.5)
