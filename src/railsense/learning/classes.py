"""The classes of a data set, and which of them is ordinary track."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from railsense.errors import RailsenseError, warn
from railsense.model.labels import RESERVED
from railsense.reading.labels import Example

NORMAL = "normal"
LABEL = "label"
"""With `--amount label`, the labels are the amounts."""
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


def settle_amounts(
    examples: Sequence[Example], normal: str | None, amount: str
) -> tuple[list[Example], tuple[str, ...], str | None]:
    """Like `settle_classes`. Without labels there is one class, which is named after the amount.

    One class is ordinary track only if its name says so: it has more or less of something.
    """
    if len({example.amount for example in examples}) < 2:
        raise RailsenseError(f"every {amount} is {examples[0].amount:g}. Add runs with another.")
    if not (names := {example.label for example in examples}) - {None}:
        name = "amount" if amount == LABEL or amount.lower() in RESERVED else amount
        examples, names = [replace(example, label=name) for example in examples], {name}
    if len(names) > 1 or normal is not None:
        return settle_classes(examples, normal)
    examples, classes, _ = settle_classes(examples, examples[0].label)
    return examples, classes, named_normal(classes)


def with_amounts(examples: list[Example], amount: str | None) -> list[Example]:
    """Turn labels into amounts where that is asked for, and refuse an example without one."""
    if amount == LABEL:
        for it in (it for it in examples if _as_number(it.label) is None):
            raise RailsenseError(f"{it.path}: its label {it.label!r} is no number, so no amount.")
        return [replace(it, label=None, amount=_as_number(it.label)) for it in examples]
    for it in (it for it in examples if amount is not None and it.amount is None):
        raise RailsenseError(f"{it.path}: has no {amount}. List it in a manifest with that column.")
    return examples


def hint_at_amounts(classes: Sequence[str]) -> None:
    """Warn where the classes look like amounts. Two, such as 0 and 1, usually are classes."""
    if len(classes) > 2 and None not in map(_as_number, classes):
        warn(
            f"the labels are all numbers ({', '.join(classes[:5])}), and are learnt as unrelated "
            f"classes. If they say how much there is, use --amount {LABEL}."
        )


def _as_number(label: str | None) -> float | None:
    try:
        number = float((label or "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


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
