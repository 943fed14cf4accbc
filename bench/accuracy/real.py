"""Other people's recordings, in the folder that DOPPEL_REAL names."""

import os
from pathlib import Path


class Absent(Exception):
    """A case lacks its data."""


def find_all(pattern: str) -> list[Path]:
    if not (folder := os.environ.get("DOPPEL_REAL")):
        raise Absent(f"set DOPPEL_REAL to a folder that has {pattern}")
    if not (paths := sorted(Path(folder).resolve().glob(pattern))):
        raise Absent(f"{folder} has no {pattern}")
    return paths


def find(name: str) -> Path:
    return find_all(name)[0]
