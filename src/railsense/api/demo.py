"""`railsense.demo`: the whole job on simulated data."""

from dataclasses import dataclass
from pathlib import Path

from railsense.api.checking import checked
from railsense.api.compare import compare
from railsense.api.inputs import PathLike
from railsense.api.model import Model
from railsense.api.scan import Batch, scan
from railsense.api.simulate import simulate
from railsense.api.train import train
from railsense.history.results import Comparison
from railsense.output import staged_folder

TRAM, MODEL, SCAN, SITES = "tram", "model.railsense", "scan", "sites"
FIRST_STOP = "Depot"


@dataclass(frozen=True)
class Demo:
    model: Model
    batch: Batch
    comparison: Comparison
    """These three are the cart's."""
    tram_batch: Batch
    tram_comparison: Comparison


@checked
def demo(folder: PathLike = "railsense-demo", *, seed: int = 0, jobs: int | None = None) -> Demo:
    """Scan and compare four simulated weeks on a tram, and then a cart with a labelled model.

    The tram's rides need no model and no GPS; they and their results go into `folder/tram`. The
    cart's clips and passes go into `folder`, with the model, `scan/` and `sites/` beside them.
    """
    cart = simulate("cart", Path(folder), seed=seed)
    tram = simulate("ride", cart / TRAM, seed=seed)
    stops = tram / "stops.csv"
    rides = scan(None, tram / "rides", tram / SCAN, jobs=jobs, stops=stops, first_stop=FIRST_STOP)
    weeks = compare(tram / SCAN, tram / SITES)

    with staged_folder(cart, "demo", expected=[MODEL]) as stage:
        model = train(cart, stage / MODEL, seed=seed, jobs=jobs)
    route, assets = cart / "route.geojson", cart / "assets.csv"
    passes = scan(model, cart / "passes", cart / SCAN, jobs=jobs, route=route, assets=assets)
    return Demo(model, passes, compare(cart / SCAN, cart / SITES), rides, weeks)
