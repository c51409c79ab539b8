"""The scan of a signal that is still arriving, and the delivery of its events."""
