"""A `Recording` in a notebook."""

from matplotlib.figure import Figure

from railsense.recording.recording import Recording
from railsense.reporting.figures import Picture
from railsense.reporting.notebook.cell import cell
from railsense.reporting.signal_figure import plot_signal
from railsense.reporting.wording import duration

MOST_VALUES = 20_000_000
"""Showing a recording reads no more than this to find its length."""
GRAVITY = {True: "with", False: "without", None: None}


def plot(recording: Recording, figure: Figure | None) -> Figure:
    """Each channel's waveform and spectrogram."""
    figure = figure or Picture()
    figure.set_layout_engine("constrained")
    plot_signal(recording, recording.duration_s, figure)
    return figure


def html(recording: Recording) -> str:
    facts = {
        "File": recording.path,
        "Rate": f"{recording.rate:,.6g} Hz",
        "Length": _length(recording),
        "Start": recording.start and recording.start.isoformat(" ", "seconds"),
        "Assumed": "; ".join(recording.assumptions),
    }
    rows = [
        {"channel": it.name, "unit": it.unit, "gravity": GRAVITY[it.gravity]}
        for it in recording.channels
    ]
    return cell(f"Recording {recording.name}", facts, rows, notices=recording.problems)


def _length(recording: Recording) -> str:
    end = values = 0
    for block in recording.blocks():
        if values > MOST_VALUES:
            return f"over {duration(end / recording.rate)}; duration_s reads to the end"
        end, values = block.end, values + block.samples.size
    return duration(end / recording.rate)
