"""Outside programs that some tests drive."""

import os
import shutil

import pytest


def require(program, package, path=None):
    """Its path. Where it is missing the test is skipped, which under CI is a failure."""
    if found := shutil.which(program, path=path):
        return found
    message = f"{program} is missing: apt-get install {package}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    return pytest.skip(message)
