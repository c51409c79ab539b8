"""Files that say where things are: GPS logs, routes and lists of assets."""
