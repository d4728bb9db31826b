import pytest

from evoclust.readers import read


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return load
