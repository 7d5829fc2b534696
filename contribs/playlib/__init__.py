"""Plays job mixes and traces on the centres of contribs/cluster."""


class Failure(Exception):
    """A fault that is shown as one message, without a traceback."""
