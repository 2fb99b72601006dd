import shutil

import pytest


@pytest.fixture
def copy(trained, tmp_path):
    """Of the run that the test's own module has trained."""
    return shutil.copytree(trained, tmp_path / "copy", symlinks=True)
