"""The model file, and windows to scores."""
