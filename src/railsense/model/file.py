"""The model file: a zip of a JSON card and ONNX graphs. Nothing in it is code or a pickle."""

import json
import zipfile
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.model.card import FORMAT_VERSION, Card
from railsense.model.probe import reproduces_probe
from railsense.model.scorer import AMOUNT, CLASSIFIER, ENCODER, NOVELTY, Scorer
from railsense.output import staged_file

CARD = "card.json"
NAME_OFFSET = 30
MAX_UNPACKED_BYTES = 2**31


def save_model(scorer: Scorer, path: Path) -> None:
    """Write a model. The same model gives the same bytes."""
    members = {CARD: scorer.card.model_dump_json(indent=1).encode(), **scorer.graphs}
    with staged_file(path, ours=is_model) as staged, zipfile.ZipFile(staged, "w") as archive:
        for name, content in members.items():
            # Weights hardly shrink, and unpacking them would slow every start.
            packing = zipfile.ZIP_DEFLATED if name == CARD else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, packing)


def load_model(path: Path) -> Scorer:
    """Read a model, and check it against its test vector."""
    if not path.is_file():
        raise RailsenseError(f"{path}: no such model file. Make one with `railsense train`.")
    try:
        scorer = _unpack(path)
        sound = reproduces_probe(scorer)
    except (RailsenseError, PermissionError):
        raise
    except Exception as error:  # zip, JSON, the card and ONNX Runtime share no narrower class
        raise RailsenseError(
            f"{path}: is damaged, or is not a railsense model. Copy it again, or train a new one."
        ) from error
    if not sound:
        raise RailsenseError(
            f"{path}: is damaged: it no longer gives the results of its own test vector. "
            "Copy it again, or train a new one."
        )
    return scorer


def is_model(path: Path) -> bool:
    """Return whether a file begins as a model does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:  # A zip starts with its first member's name, even if cut short.
        return file.read(NAME_OFFSET + len(CARD))[NAME_OFFSET:] == CARD.encode()


def _unpack(path: Path) -> Scorer:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise RailsenseError(f"{path}: unpacks to more than 2 GiB, the limit for a model.")
        fields = json.loads(archive.read(CARD))
        if fields["format_version"] > FORMAT_VERSION:
            raise RailsenseError(
                f"{path}: has format version {fields['format_version']}, and this railsense reads "
                f"up to {FORMAT_VERSION}. Upgrade railsense."
            )
        card = Card.model_validate(fields)
        parts = {CLASSIFIER: card.classifier_input, AMOUNT: card.amount, ENCODER: card.encoder}
        names = [NOVELTY, *(name for name, present in parts.items() if present)]
        return Scorer(card, {name: archive.read(name) for name in names})
