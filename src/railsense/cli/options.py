"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

Rate = Annotated[
    float | None, Option(metavar="HZ", help="Sample rate of files that carry no time.")
]
Channels = Annotated[str | None, Option(metavar="A,B", help="Use only these channels.")]
Units = Annotated[
    str | None,
    Option(metavar="COLUMN=UNIT,...", help="Units that the file does not state, such as ax=g."),
]
Columns = Annotated[
    str | None, Option(metavar="A,B,...", help="Column names, for a table without a header.")
]
Window = Annotated[
    float | None, Option(metavar="SECONDS", help="Window length. [default: the recipe's, 1]")
]
Recipe = Annotated[
    str | None,
    Option(
        metavar="NAME", help="auto, auto-deep, stft-cnn or FEATURES-CLASSIFIER. [default: auto]"
    ),
]
Amount = Annotated[
    str | None, Option(metavar="COLUMN", help="Estimate this column of numbers in the manifest.")
]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME|FOLDER", help="For auto-deep on sound. [default: openai/whisper-tiny]"),
]
Augment = Annotated[str | None, Option(metavar="ctgan", help="Add generated training rows.")]
Steady = Annotated[
    bool, Option("--steady", help="Take only two windows at top speed from each run.")
]
Normal = Annotated[str | None, Option(metavar="LABEL", help="The class that is ordinary track.")]
Sensitivity = Annotated[
    float | None,
    Option(metavar="X", help="Above 1 finds more, below 1 less; 0 only learnt labels."),
]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**31 - 1, help="Random seed.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use. [default: all]")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write.")]

Gps = Annotated[Path | None, Option(metavar="FILE", help="Positions: GPX, NMEA or CSV.")]
Speed = Annotated[float | None, Option(metavar="KMH", help="A constant speed while moving.")]
Start = Annotated[
    str | None, Option(metavar="TIME", help="When the recording began, in ISO 8601 with a zone.")
]
StartKm = Annotated[
    float | None, Option(metavar="KM", help="Chainage at the start of the run, or of the route.")
]
Route = Annotated[
    Path | None, Option(metavar="FILE", help="The line to measure chainage along: GeoJSON or GPX.")
]
Line = Annotated[
    str | None, Option(metavar="NAME", help="One line of a --route file that holds a network.")
]
Stops = Annotated[
    Path | None,
    Option(metavar="FILE", help="The line's stops in order: name, and a position or chainage."),
]
FirstStop = Annotated[str | None, Option(metavar="NAME", help="The stop where the ride began.")]
LastStop = Annotated[str | None, Option(metavar="NAME", help="The stop where the ride ended.")]
Assets = Annotated[
    Path | None, Option(metavar="FILE", help="Known joints, switches and crossings.")
]
