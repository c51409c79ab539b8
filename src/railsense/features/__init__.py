"""Arrays to arrays: no files, no labels."""
