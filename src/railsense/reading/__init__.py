"""Files and streams in. Nothing here warns: a reader returns what is wrong as values.

formats, folders    which reader a file needs; what a folder holds
text, times, units  bytes to text; dates and times; units
stated              what a file says about itself
sound/, tables/     signals to a `Recording`
gps/, labels        logs and places; examples to learn from
"""
