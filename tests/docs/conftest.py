"""Gives a test the block that its `@shows` names: see examples.py."""

import pytest

from docs.examples import Example
from support.file_servers import isolate


@pytest.fixture
def example(request, samovar):
    isolate(samovar)
    return Example(samovar, request.param())
