"""The command line: parses, calls `railsense.api` and prints."""
