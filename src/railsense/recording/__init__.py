"""A recording, its windows and their quality: no files."""
