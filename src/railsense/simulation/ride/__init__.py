"""A phone or a logger on a tram or a metro, with the traps of real rides.

`simulate_rides` writes several rides over one line. `simulate_ride` returns one ride over a line
of your choice, without writing anything.
"""

from railsense.simulation.ride.files import simulate_rides
from railsense.simulation.ride.line import Fault, Line
from railsense.simulation.ride.rides import Event, Ride, simulate_ride
from railsense.simulation.ride.sensor import Sensor

__all__ = ["Event", "Fault", "Line", "Ride", "Sensor", "simulate_ride", "simulate_rides"]
