"""One module for each family of models.

A module here that defines `ENTRIES: list[Entry]` is part of the zoo. It imports its framework
inside the functions that need it, so that a run from the cache starts at once.
"""
