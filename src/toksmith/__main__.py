"""Lets `python -m toksmith` stand for `toksmith`."""

from toksmith.cli import main

if __name__ == "__main__":
    main()
