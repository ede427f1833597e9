"""The command line: parse, call, format. Commands import the library on use, so that --help is instant."""

from anyof.cli.commands import app, main

__all__ = ["app", "main"]
