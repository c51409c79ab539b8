"""Refuse a setting that a simulator was not made for."""

from railsense.errors import RailsenseError


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise RailsenseError(f"{name} is {value:g}, but must be from {least:g} to {most:g}.")
