"""A cart with a microphone at each rail, as in the paper on track faults.

`simulate_cart` writes a labelled data set and passes over one line. `simulate_pass` returns one
pass, with faults of your choice, without writing anything.
"""

from railsense.simulation.cart.files import simulate_cart
from railsense.simulation.cart.line import Fault, Line
from railsense.simulation.cart.passes import Pass, Sighting, simulate_pass

__all__ = ["Fault", "Line", "Pass", "Sighting", "simulate_cart", "simulate_pass"]
