"""Fetch a pretrained encoder by its name, or read it from a folder. Only data is read from it."""

import json
import os
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError, require
from railsense.learning.whisper import whisper_graph
from railsense.model.card import Encoding
from railsense.model.encoder import Encoder, frames_in

DEFAULT_ENCODER = "openai/whisper-tiny"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
LONGEST_S = 30.0


def load_encoder(source: str | os.PathLike[str] | None, window_s: float) -> Encoder:
    """Return the encoder of a Whisper model, for windows of that length."""
    require("safetensors", extra="deep", purpose="a pretrained encoder")
    from safetensors import SafetensorError, safe_open

    if window_s > LONGEST_S:
        raise RailsenseError(f"the encoder hears at most {LONGEST_S:g} s. Use a shorter --window.")
    name = str(source or DEFAULT_ENCODER)
    is_local = Path(name).exists() or name.startswith(".") or name.count("/") != 1
    is_local = is_local or Path(name).is_absolute()
    config, weights = (Path(name, it) if is_local else _fetch(name, it) for it in (CONFIG, WEIGHTS))
    try:
        heads = json.loads(config.read_bytes())["encoder_attention_heads"]
        with safe_open(weights, "np") as file:
            keys = {key.removeprefix("model."): key for key in file.keys()}  # noqa: SIM118
            own = {
                short.removeprefix("encoder."): np.asarray(file.get_tensor(key))
                for short, key in keys.items()
                if short.startswith("encoder.")
            }
        graph = whisper_graph(own, heads, frames_in(window_s))
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise RailsenseError(
            f"{name}: is not a Whisper model ({type(error).__name__}: {error}). {_by_hand()}"
        ) from error
    shown = Path(name).resolve().name if is_local else name
    bands = own["conv1.weight"].shape[1]
    return Encoder(Encoding(name=shown, bands=bands, frames=frames_in(window_s)), graph)


def _fetch(name: str, file: str) -> Path:
    require("huggingface_hub", extra="deep", purpose="fetching an encoder")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # A copy that is here already is used as it is, so that training repeats and asks nobody.
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception as error:  # The hub's, the HTTP client's and the system's share no class.
        raise RailsenseError(
            f"{name}: is no folder, and could not be fetched from huggingface.co "
            f"({type(error).__name__}). {_by_hand()}"
        ) from error


def _by_hand() -> str:
    return (
        f"On any computer with a network, save {CONFIG} and {WEIGHTS} from "
        f"https://huggingface.co/{DEFAULT_ENCODER} in one folder, and give it as --encoder FOLDER."
    )
