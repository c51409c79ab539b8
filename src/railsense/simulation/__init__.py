"""Simulated recordings with known truth. They prove plumbing, never accuracy."""
