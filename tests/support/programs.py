"""Outside programs that some tests drive."""

import os
import shutil

import pytest


def require(program, package):
    """Its path. Where it is missing the test is skipped, which under CI is a failure."""
    if path := shutil.which(program):
        return path
    message = f"{program} is missing: apt-get install {package}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    return pytest.skip(message)
