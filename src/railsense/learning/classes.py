"""The classes of a data set, and which of them is ordinary track."""

import re
from collections.abc import Sequence
from dataclasses import replace

from railsense.errors import RailsenseError
from railsense.model.labels import RESERVED
from railsense.reading.labels import Example

NORMAL = "normal"
NORMAL_NAME = re.compile(r"(normal|clean|healthy|standard)([ _-]*(track|rail))?", re.IGNORECASE)


def settle_classes(
    examples: Sequence[Example], normal: str | None
) -> tuple[list[Example], tuple[str, ...], str | None]:
    """Return the examples, all labelled, with the sorted classes and the normal class.

    A recording without a label is ordinary track, unless other DATA labels parts of it.
    """
    labelled = {example.path.resolve() for example in examples if example.label is not None}
    examples = [e for e in examples if e.label is not None or e.path.resolve() not in labelled]
    names = sorted({example.label for example in examples if example.label is not None})
    for name in names:
        if name.lower() in RESERVED:
            raise RailsenseError(
                f"the label {name!r} is reserved for what a scan reports. Rename that class."
            )
    if any(example.label is None for example in examples):
        normal = normal or named_normal(names) or NORMAL
        examples = [replace(e, label=normal) if e.label is None else e for e in examples]
        return examples, tuple(sorted({*names, normal})), normal
    if normal is not None and normal not in names:
        raise RailsenseError(f"--normal {normal!r} is not among the classes: {', '.join(names)}.")
    return examples, tuple(names), normal or named_normal(names) or _only_class(examples, names)


def named_normal(names: Sequence[str]) -> str | None:
    """Return the one name that sounds like ordinary track, if there is one."""
    matches = [name for name in names if NORMAL_NAME.fullmatch(name)]
    if len(matches) > 1:
        raise RailsenseError(
            f"the classes {' and '.join(map(repr, matches))} each sound like ordinary track. "
            "Give them one name, or choose with --normal."
        )
    return matches[0] if matches else None


def _only_class(examples: Sequence[Example], names: Sequence[str]) -> str | None:
    """Whole recordings of one class are ordinary track; marked stretches are likelier faults."""
    if len(names) > 1:
        return None
    if any(example.start_s is not None or example.end_s is not None for example in examples):
        raise RailsenseError(
            f"the data marks only one class, {names[0]!r}, and two are needed. Label some "
            "stretches as normal too; or, if this class is ordinary track, say so with --normal."
        )
    return names[0]
