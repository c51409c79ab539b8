"""Files and streams in: sound, tables, positions and labels."""
