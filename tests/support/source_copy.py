"""A copy of the source that a test may extend, to show what an extension has to touch."""

import os
import shutil
import textwrap
from pathlib import Path

_REPOSITORY = Path(__file__).parents[2]
_FOLDERS = ("core", "worker", "api", "mcp_bridge", "cli", "migrations")


class SourceCopy:
    """Paths are as in the repository. `Deployment(home, **copy.variables)` runs its processes on the copy.

    A deployment's `client` lives in the test's process, and so is still the original's.
    """

    def __init__(self, root):
        self.root = root
        self.variables = {"PYTHONPATH": os.pathsep.join(str(root / folder) for folder in _FOLDERS)}

    def add_module(self, path, text):
        with (self.root / path).open("x", encoding="utf-8") as file:
            file.write(textwrap.dedent(text))

    def add_line(self, path, line, *, after):
        """Put `line` below the one line that holds `after`, at the same indentation."""
        file = self.root / path
        lines = file.read_text("utf-8").splitlines()
        [position] = [number for number, each in enumerate(lines) if after in each]
        indentation = lines[position].removesuffix(lines[position].lstrip())
        lines.insert(position + 1, indentation + line)
        file.write_text("\n".join(lines) + "\n", "utf-8")


def copy_source(tmp_path):
    root = tmp_path / "source"
    for folder in _FOLDERS:
        shutil.copytree(_REPOSITORY / folder, root / folder)
    return SourceCopy(root)
