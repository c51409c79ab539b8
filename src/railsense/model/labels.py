"""The labels that railsense gives by itself."""

UNKNOWN = "unknown"
"""Usable signal that is unlike anything in training."""
NOT_ASSESSED = "not_assessed"
"""Signal that cannot be judged. It always comes with a reason."""
RESERVED = (UNKNOWN, NOT_ASSESSED)
