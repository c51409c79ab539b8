"""The JSON card in a model file: everything about the model but its graphs."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from railsense.features.kinds import KINDS, FeatureSpec, highest_hz
from railsense.recording.inputs import Input
from railsense.recording.recording import Channel

FORMAT_VERSION = 2
LEVELS = "spectrum"
"""The kind of feature that severity is measured on. Every model has it."""

CLIPS_DB = 6.0
"""A run may be this much quieter than the usual clip of its class, and still be running."""
ENCODED = ("encoder mean", "encoder spread", "encoder peak")
"""The kinds of feature that `encoder.onnx` gives, side by side: its layers' summaries over time."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class NormalLevels(_Part):
    """Each band's level on normal track, in dB, and how much it varies from window to window."""

    median: list[float]
    spread: list[float]


class OrdinaryRide(_Part):
    """Ordinary running on one channel of one training ride, in dB; see `Baseline`."""

    channel: str
    lowest_hz: int
    """The middle of the first octave."""
    levels: list[float]
    margins: list[Annotated[float, Field(gt=0)]]
    tick_peak: float
    beat_peak: float
    speed: Annotated[float, Field(gt=0)] | None = None
    """Its usual speed in m/s, if that was measured. All levels hold for this."""
    db_per_decade: float = 0.0
    """How its levels rose with speed."""


class Encoding(_Part):
    """The pretrained encoder in `encoder.onnx`, and the log-mel spectrogram that it takes."""

    name: str
    bands: Annotated[int, Field(gt=0)]
    frames: Annotated[int, Field(gt=0)]


class Amount(_Part):
    """What `amount.onnx` estimates."""

    column: str
    input: tuple[str, ...]
    """The kinds of feature that it takes, side by side."""
    trained: tuple[float, float]
    """The least and the most in the training data. It cannot tell amounts far outside these."""


class Probe(_Part):
    """The test vector: results that the model must reproduce when it is loaded."""

    signal_features: dict[str, list[float]]
    """By kind, some of the features of a fixed, synthetic window."""
    features: dict[str, list[float]]
    """By kind, one typical row of features, from which the graphs give the next two."""
    probabilities: list[float]
    novelty: float
    amounts: list[float] = []


class Card(_Part):
    """What a model takes, what it says, and how well it did."""

    format_version: int = FORMAT_VERSION
    railsense_version: str
    recipe: str
    chosen: dict[str, float] = {}
    """What training chose: each candidate's share of a blend, or the weight of generated rows."""
    rate_hz: Annotated[float, Field(gt=0)]
    window_s: Annotated[float, Field(gt=0)]
    channels: Annotated[tuple[Channel, ...], Field(min_length=1)]
    upright: bool = False
    """Whether each window is turned by its own gravity, so that the sensor may lie any way."""
    features: tuple[FeatureSpec, ...]
    classifier_input: tuple[str, ...]
    """The kinds of feature, side by side, that `classifier.onnx` takes; none with one class."""
    novelty_input: tuple[str, ...]
    """Likewise for `novelty.onnx`."""
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    encoder: Encoding | None = None
    amount: Amount | None = None
    normal: str | None
    normal_levels: NormalLevels | None
    speeds_kmh: tuple[float, float] | None
    """The speeds that the model covers; None where the training data stated none."""
    running_db: tuple[float, float] | None = None
    """The least and the most that the level of motion was while running. Format 1 has none."""
    ordinary_rides: tuple[OrdinaryRide, ...] = ()
    """Of the whole rides in the training data that had no labels."""
    sensitivity: Annotated[float, Field(ge=0)] = 1.0
    scores: dict[str, Any] | None = None
    """The cross-validated evaluation; None with one class and no amount."""
    curves: dict[str, list[float]] | None = None
    """A network's training curves, by epoch."""
    test_vector: Probe | None = None

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        kinds = {spec.kind for spec in self.features}
        taken = {LEVELS, *self.classifier_input, *self.novelty_input}
        taken |= set(self.amount.input if self.amount else ())
        if not taken - set(ENCODED if self.encoder else ()) <= kinds <= set(KINDS):
            raise ValueError("its features are incomplete or unknown to this version")
        if self.normal not in (None, *self.classes):
            raise ValueError("its normal class is not among its classes")
        return self

    @property
    def input(self) -> Input:
        """The windows that the model takes."""
        return Input(self.rate_hz, self.window_s, self.channels, self.upright)

    @property
    def band_hz(self) -> float:
        """The highest frequency that the model listens to."""
        return highest_hz(self.features, self.rate_hz)
