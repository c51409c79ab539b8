"""The package computes in metres and seconds. These turn that into what people read and type."""

KMH = 3.6
"""Kilometres an hour in one metre a second."""
METRES_PER_DEGREE = 111_200.0
"""Of latitude, roughly."""
