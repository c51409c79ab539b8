"""Tables of every purpose: signals, GPS logs, manifests, label tracks and lists of places.

names, cells     the vocabulary of columns; what a cell says
dialect          how a text table is written
delimited, lines its body, as chunks of numbers (`table`); `reading.rows` gives a list's as text
layout, gravity  which column is what, and in which unit; whether it includes gravity
timebase, clock  the time column's unit and date; its rate, and how far it can be trusted
timeline, grid   rows to places on an even grid, and places to samples
sensors          sensors that update at their own pace
assemble         all of these, as a `Recording`
export           a phone's tables, on one clock

The other modules each open one format.
"""
