"""What railsense raises and warns about."""

import difflib
import importlib.util
import warnings
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class RailsenseError(ValueError):
    """Input that cannot be used. The message names the file, the cause and the remedy."""


class RailsenseWarning(UserWarning):
    """Something that the user should know about a result that still stands."""


class MisfitWarning(RailsenseWarning):
    """The model does not fit a recording. The command prints this before its findings instead."""


def warn(message: str, category: type[RailsenseWarning] = RailsenseWarning) -> None:
    """Issue a `RailsenseWarning`; the command line prints it on one line."""
    warnings.warn(message, category, stacklevel=2)


def require(module: str, *, extra: str, purpose: str) -> None:
    """Fail with the install command unless the optional top-level `module` is present."""
    if importlib.util.find_spec(module) is None:
        raise RailsenseError(
            f"{purpose} needs {module}, which is not installed. "
            f'In a checkout of railsense, run: pip install ".[{extra}]"'
        )


def lookup(table: Mapping[str, T], name: str, what: str) -> T:
    """Return `table[name]`, or fail with the allowed names."""
    if name in table:
        return table[name]
    hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, table, 1))
    raise RailsenseError(f"unknown {what} {name!r}.{hint} Choose from: {', '.join(table)}.")
