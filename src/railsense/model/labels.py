"""The labels that railsense gives by itself."""

UNKNOWN = "unknown"
"""Usable signal that is unlike anything in training."""
NOT_ASSESSED = "not_assessed"
"""Signal that cannot be judged. It always comes with a reason."""
RESERVED = (UNKNOWN, NOT_ASSESSED)


def called(label: str, kind: str | None) -> str:
    """Return what people are shown: a finding's label or, if it has no learnt one, its kind."""
    return kind if kind and label == UNKNOWN else label
