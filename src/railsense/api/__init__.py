"""One function per command. Import them from `railsense` itself."""
