"""One module per file format. Each has `read(path, options)`, which returns a `Recording`."""
