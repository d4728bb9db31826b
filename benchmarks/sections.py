"""The command line of a benchmark whose sections read a folder of data."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path


def run_sections(description: str, sections: Mapping[str, Callable[[Path], None]]) -> None:
    """Run the sections that the arguments name, each under its docstring as a heading."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    arguments = parser.parse_args()
    for name in arguments.sections or sections:
        print(f"\n# {name}: {sections[name].__doc__}")
        sections[name](arguments.data)
