"""Learn ordinary track from the ride that is to be scanned."""

from railsense.errors import RailsenseError
from railsense.learning.dataset import Dataset
from railsense.learning.fitting import Plan
from railsense.learning.recipes import AUTO_RECIPE
from railsense.learning.training import train_model
from railsense.model.scorer import Scorer
from railsense.recording.recording import Recording
from railsense.scanning.options import ScanOptions


def learn_ride(recording: Recording, options: ScanOptions) -> Scorer:
    """Return the model that `train` makes of this recording alone."""
    if recording.path is None:
        raise RailsenseError(f"{recording.name}: has no file to learn from.")
    dataset = Dataset.read([recording.path], options.reading)
    wanted = dataset.input(None, AUTO_RECIPE.window_s)
    return train_model(Plan(AUTO_RECIPE, wanted, dataset.classes, dataset.normal), dataset)
