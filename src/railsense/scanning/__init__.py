"""Scores to one recording's findings."""
