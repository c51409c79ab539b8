"""Recipe `auto-deep`: `auto` with the deep candidates that suit the signal."""

import os
from dataclasses import replace

from sklearn.base import BaseEstimator

from railsense.errors import RailsenseError, require
from railsense.learning.pretrained import load_encoder
from railsense.learning.recipes import AUTO_DEEP, Candidate, Recipe
from railsense.model.card import ENCODED
from railsense.papers.recipes import stft_cnn
from railsense.recording.inputs import Input
from railsense.recording.recording import FULL_SCALE

ROWS_SHOWN = 60_000
"""To each network, over all its epochs. So training time hardly grows with the data."""
EPOCHS = (2, 15)
"""The fewest and the most."""
BATCH_SIZE = 64
MOST_SAMPLES = 8192
"""In a window, over all channels, for the waveform to be kept as a feature."""

ENCODER_CANDIDATES = {
    **{f"{kind} linear": Candidate((kind,), deep=True) for kind in ENCODED},
    f"{ENCODED[0]} kernel": Candidate(ENCODED[:1], kernel=True, deep=True),
}


def deepened(recipe: Recipe, wanted: Input, encoder: str | os.PathLike[str] | None) -> Recipe:
    """Add a pretrained encoder's candidates for sound, and networks for anything else."""
    if wanted.stacked == 1 and wanted.channels[0].unit == FULL_SCALE:
        candidates = {**recipe.candidates, **ENCODER_CANDIDATES}
        return replace(
            recipe, candidates=candidates, encoder=load_encoder(encoder, wanted.window_s)
        )
    if encoder is not None:
        raise RailsenseError("--encoder is for one or two microphones. Leave it out for this data.")
    require("torch", extra="deep", purpose=f"the recipe {AUTO_DEEP}")
    networks = _networks(wanted)
    kinds = (*recipe.kinds, *(kind for it in networks.values() for kind in it.kinds))
    return replace(recipe, kinds=kinds, candidates={**recipe.candidates, **networks})


def _networks(wanted: Input) -> dict[str, Candidate]:
    from railsense.papers.networks.filterbank import SHORTEST, FilterbankNetwork

    def cnn(rows: int, seed: int) -> BaseEstimator:
        return stft_cnn(wanted, seed).set_params(epochs=_epochs(rows), batch_size=BATCH_SIZE)

    def filterbank(rows: int, seed: int) -> BaseEstimator:
        return FilterbankNetwork(channels=wanted.stacked, epochs=_epochs(rows), seed=seed)

    networks = {"spectrogram cnn": Candidate(("stft",), network=cnn, deep=True)}
    if SHORTEST <= wanted.length <= MOST_SAMPLES / wanted.stacked:
        networks["waveform cnn"] = Candidate(("waveform",), network=filterbank, deep=True)
    return networks


def _epochs(rows: int) -> int:
    return min(max(round(ROWS_SHOWN / rows), EPOCHS[0]), EPOCHS[1])
