"""Recipe `auto-deep`. Most tests use a Whisper of random weights, which needs no network."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import huggingface_hub
import librosa
import numpy as np
import pytest
import soundfile
import torch
from safetensors.numpy import load_file, save_file
from scenes import RATE, class_folders, track, write
from torch import nn

import railsense
from railsense import RailsenseError, Recording
from railsense.learning import training
from railsense.learning.pretrained import load_encoder
from railsense.learning.recipes import AUTO_CANDIDATES
from railsense.papers import deep
from railsense.papers.recipes import RECIPES

WIDTH, HEADS, LAYERS = 16, 2, 2


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("whisper"), np.random.default_rng(0)
    shapes = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3)}
    for layer in (f"layers.{number}" for number in range(LAYERS)):
        shapes |= {f"{layer}.self_attn.{it}_proj": (WIDTH, WIDTH) for it in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.{it}_layer_norm": (WIDTH,) for it in ("self_attn", "final")}
        shapes |= {f"{layer}.fc1": (4 * WIDTH, WIDTH), f"{layer}.fc2": (WIDTH, 4 * WIDTH)}
    sizes = {f"{name}.weight": shape for name, shape in shapes.items()}
    sizes |= {f"{name}.bias": shape[:1] for name, shape in shapes.items() if "k_proj" not in name}
    sizes["embed_positions.weight"] = (1500, WIDTH)
    weights = {name: rng.normal(0, 0.3, size).astype(np.float16) for name, size in sizes.items()}
    save_file({f"model.encoder.{k}": v for k, v in weights.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"encoder_attention_heads": HEADS}))
    return folder


def reference_states(folder, sound):
    """Each layer's states, from librosa's spectrogram and PyTorch's own transformer."""
    stored = load_file(folder / "model.safetensors").items()
    own = {name.removeprefix("model.encoder."): torch.tensor(it).float() for name, it in stored}
    power = librosa.feature.melspectrogram(y=sound, sr=16000, n_fft=400, hop_length=160, n_mels=80)
    x = torch.tensor(librosa.power_to_db(power[:, :-1]) / 40 + 1)[None]
    for stride, name in enumerate(("conv1", "conv2"), 1):
        x = nn.functional.gelu(
            torch.conv1d(x, own[f"{name}.weight"], own[f"{name}.bias"], stride, 1)
        )
    x = x.transpose(1, 2) + own["embed_positions.weight"][:50]
    names = {"linear1": "fc1", "linear2": "fc2", "self_attn.out_proj": "self_attn.out_proj"}
    names |= {"norm1": "self_attn_layer_norm", "norm2": "final_layer_norm"}
    for at in (f"layers.{number}" for number in range(LAYERS)):
        layer = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 4 * WIDTH, 0, "gelu", batch_first=True, norm_first=True
        )
        state = {}
        for part in ("weight", "bias"):
            state |= {f"{ours}.{part}": own[f"{at}.{its}.{part}"] for ours, its in names.items()}
            three = (
                own.get(f"{at}.self_attn.{it}_proj.{part}", torch.zeros(WIDTH)) for it in "qkv"
            )
            state[f"self_attn.in_proj_{part}"] = torch.cat(list(three))
        layer.load_state_dict(state)
        yield (x := layer(x)).detach().numpy()[0]


def test_the_encoder_computes_what_pytorch_does(whisper):
    sound = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    states = np.hstack(list(reference_states(whisper, sound)))
    found = np.vstack(list(load_encoder(whisper, 1).encode(sound[None, None]).values()))
    np.testing.assert_allclose(found, [states.mean(0), states.std(0), states.max(0)], atol=2e-3)


def test_a_model_scans_without_its_encoders_folder_or_pytorch(whisper, tmp_path):
    folder = shutil.copytree(whisper, tmp_path / "copy")
    data, path = class_folders(tmp_path / "data"), tmp_path / "model"
    card = railsense.train(data, path, recipe="auto-deep", encoder=folder).card
    assert any(name.startswith("encoder") for name in card.chosen)
    assert card.encoder.name == "copy"
    shutil.rmtree(folder)
    ride = write(tmp_path / "ride.wav", np.hstack([track("normal", 4, 7), track("hum", 3, 8)]))
    program = f"""import sys
sys.modules.update(dict.fromkeys(["torch", "sklearn", "huggingface_hub", "safetensors"]))
import railsense
model = railsense.load({str(path)!r})
print([it.label for it in model.scan({str(ride)!r}, sensitivity=0).findings])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['hum']\n"


def test_the_pretrained_encoder_tells_real_sounds_apart(shared, pretrained):
    rows = []
    for label in ("rain", "chainsaw"):
        for file in sorted((shared / "data/esc10" / label).iterdir())[::5]:
            sound = soundfile.read(file, 44100, dtype="float32")[0]
            rows.append(pretrained.encode(sound[None, None])["encoder mean"][0])
    rows = (rows - np.mean(rows, axis=0)) / np.std(rows, axis=0)
    nearest = np.argsort(np.linalg.norm(rows[:, None] - rows, axis=2))[:, 1]
    assert (nearest // 8 == np.arange(16) // 8).mean() > 0.8


def test_without_a_network_the_message_says_how_to_supply_a_folder(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(RailsenseError, match=r"model\.safetensors .* --encoder FOLDER"):
        load_encoder(None, 1)


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors"])
def test_a_damaged_folder_is_refused(lost, whisper, tmp_path):
    (shutil.copytree(whisper, tmp_path / "copy") / lost).write_text("{}")
    with pytest.raises(RailsenseError, match="not a Whisper model"):
        load_encoder(tmp_path / "copy", 1)


def test_vibration_gets_networks_that_hear_which_axis_leads(monkeypatch):
    """`lags` would hear that too, so only a candidate that cannot is left beside the networks."""
    deaf = {"texture linear": AUTO_CANDIDATES["texture linear"]}
    monkeypatch.setitem(RECIPES, "auto-deep", replace(RECIPES["auto-deep"], candidates=deaf))
    monkeypatch.setattr(deep, "EPOCHS", (12, 12))
    monkeypatch.setattr(training, "cross_validate", lambda *_: None)

    def run(label, seed):
        shaking = track("normal", 0.5, seed)[0]
        axes = [shaking, np.roll(shaking, 1 if label == "normal" else -1)]
        return Recording.from_array(axes, RATE / 20, channels=["ax", "az"])

    data = [(run(it, seed), it) for seed, it in enumerate(2 * ["normal", "skewed"])]
    model = railsense.train(data, recipe="auto-deep")
    assert set(model.scan(run("skewed", 9), sensitivity=0).windows["label"]) == {"skewed"}
    assert "waveform cnn" in model.card.chosen
