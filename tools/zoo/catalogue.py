"""Finds the entries that the families list."""

import importlib
import pkgutil
import sys
from fnmatch import fnmatch

from zoo import families
from zoo.entry import Entry


def all_entries() -> list[tuple[str, Entry]]:
    """Each entry, after the name of its family."""
    return [
        (module.name, entry)
        for module in pkgutil.iter_modules(families.__path__)
        for entry in importlib.import_module(f"{families.__name__}.{module.name}").ENTRIES
    ]


def select(patterns: list[str]) -> list[Entry]:
    entries = all_entries()
    selected = {}
    for pattern in patterns:
        found = {
            entry.name: entry
            for family, entry in entries
            if pattern == family or fnmatch(entry.name.lower(), pattern.lower())
        }
        if not found:
            known = ", ".join(entry.name for _, entry in entries)
            sys.exit(f"No model or family matches '{pattern}'. The models are {known}.")
        selected.update(found)
    return list(selected.values())
