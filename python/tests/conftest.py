"""A real `samovar aggregate serve` on the simulator."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

import samovar


class Server:
    """A server with all its files in one folder. SAMOVAR names the program."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.owner = folder / "owner.key"
        self.token = folder / "contributor.key"
        self.data = folder / "aggregate-data"
        self.start()

    def serve(self, *options: str) -> "subprocess.Popen[str]":
        command = [os.environ.get("SAMOVAR", "samovar"), "aggregate", "serve", *options]
        variables = os.environ | {"SAMOVAR_MACHINE": str(self.folder / "machine.json")}
        return subprocess.Popen(
            command, cwd=self.folder, env=variables, stdout=subprocess.PIPE, text=True
        )

    def start(self) -> None:
        self.process = self.serve("--port=0", f"--token={self.token}")
        assert self.process.stdout is not None
        self.address = "127.0.0.1:" + self.process.stdout.readline().split()[-1]

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()

    def connect(self, *, with_token: bool = True) -> samovar.Client:
        token = self.token if with_token else None
        with pytest.warns(samovar.UnprotectedWarning, match="simulated"):
            return samovar.connect(self.address, token=token, allow_simulated=True)


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    started = Server(tmp_path)
    yield started
    started.kill()
