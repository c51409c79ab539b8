"""`make data`: the public recordings that the tests and benchmarks use, from their sources."""
