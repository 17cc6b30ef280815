import pytest

from tests.simulation.mutating import Mutation


@pytest.fixture
def mutation():
    with Mutation.context() as patch:
        yield patch
