"""Refuse a wrong argument to a public function at once, in words, by its annotation."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, Unpack, get_args, get_origin

import numpy as np

from railsense.errors import RailsenseError, lookup

P = ParamSpec("P")
R = TypeVar("R")

_WIDER: dict[Any, Any] = {float: Real, int: Integral, bool: (bool, np.bool_)}
_WORDS: dict[Any, str] = {
    float: "a number",
    int: "a whole number",
    bool: "True or False",
    str: "a text",
    os.PathLike: "a path",
    NoneType: "None",
}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Make a wrong type, an unknown option or a missing argument a `RailsenseError`.

    An annotation in quotes is not checked, nor are the items of an iterator, which can be read
    only once. Whether a value of the right type makes sense is for the function to say.
    """
    signature, title = _spelt_out(inspect.signature(function)), function.__qualname__
    hints = {name: parameter.annotation for name, parameter in signature.parameters.items()}

    @wraps(function)
    def checking(*args: P.args, **kwargs: P.kwargs) -> R:
        for name in kwargs:
            lookup(hints, name, f"option of {title}:")
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise RailsenseError(f"{title}: {error}. See help() on it.") from None
        for name, value in given.arguments.items():
            if not _fits(value, hints[name]):
                raise RailsenseError(_refusal(title, name, value, hints[name]))
        return function(*args, **kwargs)

    checking.__signature__ = signature  # type: ignore[attr-defined]
    return checking


def _spelt_out(signature: inspect.Signature) -> inspect.Signature:
    """Name each option behind `**options: Unpack[...]`, so that `help()` shows it."""
    parameters = []
    for parameter in signature.parameters.values():
        if get_origin(parameter.annotation) is not Unpack:
            parameters.append(parameter)
            continue
        for name, hint in get_args(parameter.annotation)[0].__annotations__.items():
            default = None if NoneType in _choices(hint) else ...
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=hint))
    return signature.replace(parameters=parameters)


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _fits(value: object, hint: Any) -> bool:
    return any(_fits_one(value, it) for it in _choices(hint))


def _fits_one(value: object, hint: Any) -> bool:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind is Literal:
        return isinstance(value, str | int) and value in inner
    if not isinstance(kind, type) or kind in (Any, inspect.Parameter.empty):
        return True
    if not isinstance(value, _WIDER.get(kind, kind)):
        return False
    if kind in (int, float):
        return not isinstance(value, bool)
    if not inner or not issubclass(kind, Iterable) or not isinstance(value, Collection):
        return True
    if isinstance(value, Mapping) and issubclass(kind, Mapping):
        return all(_fits(key, inner[0]) and _fits(it, inner[1]) for key, it in value.items())
    if kind is tuple and inner[-1] is not ...:
        return len(value) == len(inner) and all(map(_fits, value, inner))
    # A text is a list of texts to Python, and a mapping a list of its keys, but not to a person.
    is_list = not isinstance(value, str | bytes | Mapping | np.generic)
    return is_list and getattr(value, "ndim", 1) > 0 and all(_fits(it, inner[0]) for it in value)


def _words(hint: Any) -> str:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind is Literal:
        return ", ".join(map(repr, inner))
    if kind in _WORDS:
        return _WORDS[kind]
    if inner and issubclass(kind, Iterable):
        return "a dict" if issubclass(kind, Mapping) else "a list of those"
    return f"a {kind.__name__}"


def _refusal(title: str, name: str, value: object, hint: Any) -> str:
    *others, last = dict.fromkeys(_words(it) for it in _choices(hint))
    allowed = f"{', '.join(others)} or {last}" if others else last
    given = repr(value) if isinstance(value, str | Real | None) else f"this {type(value).__name__}"
    items = value if isinstance(value, list | tuple) else [value]
    advice = ""
    if any(isinstance(it, np.ndarray) for it in items):
        advice = " Samples in memory become a Recording with Recording.from_array(samples, rate)."
    return f"{title}: {name} must be {allowed}, not {given}.{advice}"
