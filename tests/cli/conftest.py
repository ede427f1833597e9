import json
from typing import NamedTuple

import pytest

from anyof.cli import main


class Outcome(NamedTuple):
    error: str | int | None
    out: str
    notes: str

    @property
    def json(self):
        assert not self.error
        return json.loads(self.out)


@pytest.fixture
def anyof(tmp_path, monkeypatch, capsys):
    """Run a command in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr("sys.argv", ["anyof", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
