"""Fixes, speed, routes and chainage: no files."""
