"""Runs the commands that a benchmark waits for."""

import subprocess
from pathlib import Path


def run(*command: str | Path, folder: Path | None = None) -> str:
    """Gives its output. Its progress is shown only if it fails."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return done.stdout
