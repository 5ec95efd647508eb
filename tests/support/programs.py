"""Tests that need a system package skip without it, except in CI, where they fail."""

import os

import pytest


def require(found, package):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the system package {package}")
    return found
