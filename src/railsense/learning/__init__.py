"""Data sets, splits, the recipe `auto` and evaluation."""
