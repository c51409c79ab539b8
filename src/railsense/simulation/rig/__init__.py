"""A 1:20 railcar with an IMU, as in the paper on rail contaminants.

`simulate_rig` writes a labelled data set and whole runs. `simulate_run` returns one run, over
patches of your choice, without writing anything.
"""

from railsense.simulation.rig.files import simulate_rig
from railsense.simulation.rig.runs import Patch, Run, simulate_run

__all__ = ["Patch", "Run", "simulate_rig", "simulate_run"]
