"""Results in a notebook. Each module has `plot` and `html` for one class; see `Drawable`."""
