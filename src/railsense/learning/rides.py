"""Learn ordinary track from the ride that is to be scanned."""

from railsense.errors import RailsenseError
from railsense.learning.dataset import Dataset
from railsense.learning.ordinary import LEAST_RUNNING_S
from railsense.learning.recipes import AUTO_RECIPE, Plan
from railsense.learning.training import train_model
from railsense.model.scorer import Scorer
from railsense.recording.recording import Recording
from railsense.scanning.options import ScanOptions


def learn_ride(recording: Recording, options: ScanOptions) -> Scorer:
    """Return the model that `train` makes of this recording alone, without labels."""
    dataset = Dataset.of_ride(recording, options.placement)
    wanted = dataset.input(None, AUTO_RECIPE.window_s)
    scorer = train_model(Plan(AUTO_RECIPE, wanted, dataset.classes, dataset.normal), dataset)
    if not scorer.card.ordinary_rides:
        raise RailsenseError(
            f"{recording.name}: has too little running to learn from; that takes "
            f"{LEAST_RUNNING_S:g} s, and better a few minutes. Record a longer ride, or `train` a "
            "model on several and scan with that."
        )
    return scorer
