"""What is known of a line before the ride: its routes, stops and assets."""

from dataclasses import dataclass, field

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.track.assets import Assets
from railsense.track.route import OFF_ROUTE_M, Route
from railsense.track.stops import AT_STOP_M, Stops

ENOUGH_POINTS = 400
MOSTLY = 0.85
AS_GOOD = 0.97
"""The first route that holds this nearly as much of a ride as the best is taken, so that rides
in both directions share one of a line's two tracks."""


@dataclass(frozen=True)
class Chart:
    routes: tuple[Route, ...] = ()
    """The lines that the ride may have followed."""
    start_m: float | None = None
    """The chainage at the start of the route, else at time 0."""
    stops: Stops | None = None
    first_stop: str | None = None
    last_stop: str | None = None
    assets: Assets = field(default_factory=Assets)

    def sole_route(self) -> Route | None:
        """Return the route for a ride that cannot choose: one that the others only run beside."""
        if len(self.routes) < 2:
            return self.routes[0] if self.routes else None
        if self.stops is not None and self.stops.has_positions:
            return next(
                iter(followed(self.routes, self.stops.points, within_m=AT_STOP_M)), self.routes[0]
            )
        points = np.concatenate([route.sampled(50) for route in self.routes])
        route = followed(self.routes, points, within_m=OFF_ROUTE_M)[0]
        if np.isfinite(route.locate(points, 0 * points)[0]).mean() < MOSTLY:
            names = [name for name in dict.fromkeys(it.name for it in self.routes) if name]
            example = (
                f", such as --line {names[0]!r}" if names else ", or keep only one in the file"
            )
            raise RailsenseError(
                f"--route holds {len(self.routes)} lines, and no positions tell beforehand which "
                f"one is meant. Name it with --line{example}."
            )
        return route


def followed(routes: tuple[Route, ...], points: Floats, *, within_m: float) -> tuple[Route, ...]:
    """Return the routes that hold the most of some points, in their order; none if all miss."""
    points = points[:: len(points) // ENOUGH_POINTS + 1]
    held = [
        np.isfinite(route.locate(points, 0 * points, within_m=within_m)[0]).sum()
        for route in routes
    ]
    best = max([*held, 1])
    return tuple(route for route, it in zip(routes, held, strict=True) if it >= AS_GOOD * best)
