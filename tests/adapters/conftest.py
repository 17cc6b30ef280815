from tests.proxy import proxy  # noqa: F401 - a fixture
