from tests.cli.conftest import in_an_empty_folder  # noqa: F401
