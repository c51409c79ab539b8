"""Sound files and streams to recordings."""
