"""The base of every failure that a user can act on."""


class EmberwatchError(Exception):
    """Its message names the cause in the user's terms; commands print it and exit with 2."""
