"""The PEP 517 back end: makes a wheel of python/accrete and the program.

The setting `build-dir` names a finished build folder to take the program from. Without it, the
program is built from the sources. Every hook runs in the root of the source tree.
"""

import base64
import csv
import hashlib
import io
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import accrete_program

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = dict[str, str] | None

_PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
_VERSION = re.findall(r"project\(accrete VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
_RELEASE = f"{_PROJECT['name']}-{_VERSION}"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    """Lets pip resolve the requirements before the long build."""
    return _write_dist_info(Path(metadata_directory)).name


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    settings = dict(config_settings or {})
    given = settings.pop("build-dir", None)
    if settings:
        sys.exit(f"There is no setting {', '.join(settings)}; the only one is build-dir.")
    wheel = Path(wheel_directory, f"{_RELEASE}-{_tag()}.whl")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "wheel")
        shutil.copytree(
            "python/accrete", root / "accrete", ignore=shutil.ignore_patterns("__pycache__")
        )
        build = Path(given) if given else accrete_program.build(Path(scratch, "build"))
        accrete_program.bundle(build, root / "accrete/_program")
        _write_wheel(root, _write_dist_info(root) / "RECORD", wheel)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """Needs a checkout, and takes the files that git tracks."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    sdist = Path(sdist_directory, f"{_RELEASE}.tar.gz")
    with tarfile.open(sdist, "w:gz") as archive:
        for name in tracked:
            archive.add(name, f"{_RELEASE}/{name}")
        metadata = _metadata().encode()
        entry = tarfile.TarInfo(f"{_RELEASE}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return sdist.name


def _tag() -> str:
    """The wheel holds no extension, and needs only a glibc as new as this machine's."""
    library, version = platform.libc_ver()
    if library != "glibc":
        sys.exit("accrete needs Linux with glibc.")
    return f"py3-none-manylinux_{'_'.join(version.split('.')[:2])}_{platform.machine()}"


def _metadata() -> str:
    fields = [
        "Metadata-Version: 2.2",
        f"Name: {_PROJECT['name']}",
        f"Version: {_VERSION}",
        f"Summary: {_PROJECT['description']}",
        f"License: {_PROJECT['license']['text']}",
        f"Requires-Python: {_PROJECT['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in _PROJECT["dependencies"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", Path(_PROJECT["readme"]).read_text("utf-8")])


def _write_dist_info(root: Path) -> Path:
    folder = root / f"{_RELEASE}.dist-info"
    folder.mkdir()
    shutil.copy("LICENSE", folder)
    (folder / "METADATA").write_text(_metadata(), "utf-8")
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    )
    scripts = "".join(f"{name} = {target}\n" for name, target in _PROJECT["scripts"].items())
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    return folder


def _write_wheel(root: Path, record: Path, wheel: Path) -> None:
    files = sorted(path for path in root.rglob("*") if path.is_file())
    with record.open("w", encoding="utf-8", newline="") as stream:
        rows = csv.writer(stream)
        for path in files:
            content = path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow([path.relative_to(root), f"sha256={digest.decode()}", len(content)])
        rows.writerow([record.relative_to(root), "", ""])
    with zipfile.ZipFile(wheel, "w") as archive:
        for path in [*files, record]:
            # An entry has a fixed date, so the same files make the same wheel.
            entry = zipfile.ZipInfo(str(path.relative_to(root)))
            mode = 0o755 if os.access(path, os.X_OK) else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
