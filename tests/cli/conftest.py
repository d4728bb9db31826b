"""Run the command line in this process, in an empty folder."""

import pytest

from evoclust.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        try:
            found = main(list(map(str, arguments)))
        except SystemExit as stop:
            found = stop.code
        output = capsys.readouterr()
        assert found == status, output.err
        return output

    return run
