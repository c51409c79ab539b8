"""DATA: which recordings, or which stretches of them, carry which label.

Labels are used or refused, never passed over: a fault that lost its label would be learnt as
ordinary track.
"""

from railsense.reading.labels.example import Example
from railsense.reading.labels.sources import read_examples
from railsense.reading.labels.tracks import read_label_track

__all__ = ["Example", "read_examples", "read_label_track"]
