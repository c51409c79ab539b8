"""Tables, figures, GeoJSON and HTML."""
