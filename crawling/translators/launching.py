"""The command that runs one of our modules in a fresh interpreter."""

import sys
from pathlib import Path


def command_for(module: str) -> list[str]:
    """It calls the module's `main`."""
    start = f"import sys; sys.path.insert(0, sys.argv[1]); from {module} import main; main()"
    # The current folder stays off the path, where a stray search.py would shadow our package.
    return [sys.executable, "-P", "-c", start, str(Path(__file__).parents[2])]
