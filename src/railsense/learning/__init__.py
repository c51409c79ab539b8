"""Data sets, splits, recipes, estimators and evaluation."""
