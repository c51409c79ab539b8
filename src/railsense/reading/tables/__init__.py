"""From rows of numbers, whatever file they came from, to channels on an even grid.

table            what every reader of rows produces
delimited        text to a table, by way of dialect, lines and stamps
arrays           named arrays to a table
names, layout    which column is what, and in which unit
timebase, clock  the time column's unit, its rate, and how far it can be trusted
timeline, grid   rows to places on the grid, and places to samples
sensors          sensors that update at their own pace
places           speed and position columns to fixes
assemble         all of these, as a `Recording`
"""
