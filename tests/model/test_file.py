import json
import zipfile

import pytest
from scenes import model, scan, track

import railsense
from railsense import RailsenseError


@pytest.fixture
def saved(tmp_path):
    model().save(tmp_path / "model")
    return tmp_path / "model"


def edit_card(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    card = json.loads(members["card.json"])
    change(card)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"card.json": json.dumps(card)}).items():
            archive.writestr(name, content)


def test_a_model_is_a_card_and_graphs_and_comes_back_whole(saved):
    assert zipfile.ZipFile(saved).namelist() == ["card.json", "novelty.onnx", "classifier.onnx"]
    loaded, run = railsense.load(saved), track("hum", 3, 0)
    assert loaded.card == model().card
    assert scan(run, loaded).windows.equals(scan(run).windows)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a model",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-3000] + bytes(100) + data[-2900:],
    ],
)
def test_a_damaged_file_gets_one_message(saved, damage, cli):
    saved.write_bytes(damage(saved.read_bytes()))
    done = cli("scan", saved, "run.wav", "-o", saved.parent / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"{saved}: is damaged" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card["features"][0]["settings"].update(top=0.3), "test vector"),
        (lambda card: card["test_vector"].update(novelty=99), "test vector"),
        (lambda card: card["classes"].append("more"), "test vector"),
        (lambda card: card.pop("rate_hz"), "is damaged"),
        (lambda card: card.update(format_version=99), "Upgrade railsense"),
    ],
)
def test_a_changed_card_is_noticed(saved, change, message):
    edit_card(saved, change)
    with pytest.raises(RailsenseError, match=message):
        railsense.load(saved)


def test_an_interrupted_save_leaves_the_earlier_model(saved, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(zipfile.ZipFile, "writestr", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model().save(saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before
