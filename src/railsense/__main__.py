"""Run the command line as `python -m railsense`."""

from railsense.cli.main import main

if __name__ == "__main__":
    main()
