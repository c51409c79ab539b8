"""Files and streams in. Nothing here warns: a reader returns what is wrong as values.

formats, folders    which reader a file needs; what a folder holds
first_lines         what a text file holds
text, times, units  bytes to text; dates and times; units
stated              what a file says about itself
sound/, tables/     signals to a `Recording`
gps/, labels/       logs and places; examples to learn from
rows, live          small lists; a stream that is still being recorded
options, placement  what the user said about a file, and about where it was recorded
"""
