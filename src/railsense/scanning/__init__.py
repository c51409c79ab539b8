"""Scores to findings, for files, streams and fleets; repeat passes."""
