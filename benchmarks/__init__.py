"""Speed and accuracy, measured beside peers. Run them all with `make bench`."""
