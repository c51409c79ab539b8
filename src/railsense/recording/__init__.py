"""Files and streams to recordings, and recordings to checked windows."""
