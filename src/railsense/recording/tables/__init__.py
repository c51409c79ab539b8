"""From rows of numbers, whatever file they came from, to channels on an even grid.

dialect, lines   text to rows
names, layout    which column is what, and in which unit
timebase, clock  the time column's unit, its rate, and how far it can be trusted
timeline, grid   rows to places on the grid, and places to samples
sensors          sensors that update at their own pace
assemble         all of these, as a `Recording`
"""
