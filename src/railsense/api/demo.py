"""`railsense.demo`: the whole job on simulated data."""

from dataclasses import dataclass
from pathlib import Path

from railsense.api.arguments import PathLike
from railsense.api.compare import compare
from railsense.api.model import Model
from railsense.api.scan import Batch, scan
from railsense.api.simulate import simulate
from railsense.api.train import train
from railsense.history.results import Comparison
from railsense.output import staged_folder

MODEL, SCAN, SITES = "model.railsense", "scan", "sites"


@dataclass(frozen=True)
class Demo:
    model: Model
    batch: Batch
    comparison: Comparison


def demo(folder: PathLike = "railsense-demo", *, seed: int = 0, jobs: int | None = None) -> Demo:
    """Simulate a cart, train on its clips, scan four passes over a line, and compare them.

    The simulated data goes into `folder`, with the model, `scan/` and `sites/` beside it.
    """
    data = simulate("cart", Path(folder), seed=seed)
    with staged_folder(data, "demo", expected=[MODEL]) as stage:
        model = train(data, stage / MODEL, seed=seed, jobs=jobs)
    route, assets = data / "route.geojson", data / "assets.csv"
    batch = scan(model, data / "passes", data / SCAN, jobs=jobs, route=route, assets=assets)
    return Demo(model, batch, compare(batch.scans, data / SITES))
