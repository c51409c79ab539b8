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
