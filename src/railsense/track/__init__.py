"""Fixes, speed, routes and chainage: no files. `journey` answers the rest of the package.

fixes, motion, chart      what is given: readings, the signal's word, the map
route, network, stops     a line; the lines in a map; its stops (and `assets`)
positions, smoothing      fixes to a `trail`; `odometry` does the same for speeds and distances
halts, inertia, pace      how the vehicle moved where no reading tells
sync                      the log's clock against the recording's
measuring, retracing      each source as chainage
legs, matching, bridging  chainage through outages, and from stop to stop
estimate, course          the best of these, as chainage against time
"""
