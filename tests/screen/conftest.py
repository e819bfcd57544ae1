import pytest
from terminal import Terminal


@pytest.fixture
def terminal(faultline):
    """A terminal in the same folder as the `faultline` fixture: write the files with that, then call `start`."""
    opened = Terminal(faultline.folder)
    yield opened
    opened.close()
