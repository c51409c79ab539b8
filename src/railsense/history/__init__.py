"""Repeat passes over one line: their alignment, and the sites that they show."""
