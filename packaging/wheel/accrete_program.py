"""Builds the program, and bundles it with everything that it needs except glibc."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

_MAGIC_DATABASE = Path("/usr/lib/file/magic.mgc")
# An active conda environment would otherwise offer its own compilers and libraries.
_DEBIAN_ONLY = {"PATH": "/usr/bin:/bin", "TMPDIR": tempfile.gettempdir()}


def build(folder: Path) -> Path:
    """Builds the program in `folder`, and returns that."""
    # scripts/build has the one list of packages. It is not run, since pip should not call sudo.
    script = Path("scripts/build").read_text().replace("\\\n", " ")
    packages = re.findall(r"^scripts/install-missing (.*)", script, re.MULTILINE)[0].split()
    _require([*packages, "patchelf"])
    _run("cmake", "-S", ".", "-B", folder, "-G", "Ninja")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    _run("cmake", "--build", folder, "--parallel", jobs, "--target", "accrete")
    return folder


def bundle(build_folder: Path, prefix: Path) -> None:
    """Installs a finished build under `prefix`, so that it runs from wherever that is moved."""
    if not (build_folder / "accrete").is_file():
        sys.exit(f"{build_folder} is not a finished build folder; run scripts/build first.")
    _require(["cmake", "patchelf"])
    _output(
        "cmake", "--install", build_folder, "--prefix", prefix, "--component", "program", "--strip"
    )
    program = prefix / "bin/accrete"
    carried = _system_libraries(program, prefix)
    # oneTBB opens its allocator by name, from its own folder.
    carried += [
        path.with_name("libtbbmalloc.so.2") for path in carried if path.name == "libtbb.so.12"
    ]
    for library in carried:
        shutil.copy(library, prefix / "lib/accrete")
    # Unlike the RUNPATH that CMake sets, an RPATH also serves the libraries' own needs, and comes
    # before LD_LIBRARY_PATH.
    _run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/accrete", program)
    if strays := _system_libraries(program, prefix):
        sys.exit(f"The bundled program still loads {', '.join(map(str, strays))}.")
    shutil.copy(_MAGIC_DATABASE, prefix / "share")
    _copy_licenses([*carried, _MAGIC_DATABASE], prefix / "share/doc/accrete/licenses")


def _run(*command: str | Path) -> None:
    subprocess.check_call(command, env=_DEBIAN_ONLY)


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, env=_DEBIAN_ONLY, text=True)


def _require(packages: list[str]) -> None:
    query = shutil.which("dpkg-query")
    if query is None:
        sys.exit(f"Building accrete needs Debian 12, with these packages: {' '.join(packages)}")
    states = _output(query, "--show", "--showformat=${Package} ${db:Status-Status}\n")
    missing = [name for name in packages if f"{name} installed" not in states.splitlines()]
    if missing:
        sys.exit(
            "Building accrete needs Debian 12 packages that are missing. Install them with:\n\n"
            f"    sudo apt-get install {' '.join(missing)}\n"
        )


def _system_libraries(program: Path, prefix: Path) -> list[Path]:
    """Those that `program` loads from outside `prefix`, except glibc's."""
    glibc = {Path(line).name for line in _output("dpkg-query", "--listfiles", "libc6").splitlines()}
    listing = _output("ldd", program)
    if absent := re.findall(r"(\S+) => not found", listing):
        sys.exit(f"The program needs {', '.join(absent)}; run scripts/build again.")
    loaded = map(Path, re.findall(r"=> (.*) \(0x", listing))
    return [
        path
        for path in loaded
        if path.name not in glibc and not path.resolve().is_relative_to(prefix.resolve())
    ]


def _copy_licenses(files: Iterable[Path], folder: Path) -> None:
    """Copies the terms of the files' packages, and lists the versions to find their sources by."""
    # dpkg knows a library under /lib or under /usr/lib, so it is asked for either.
    patterns = ["*" + str(path.resolve()).removeprefix("/usr") for path in files]
    owners = _output("dpkg-query", "--search", *patterns).splitlines()
    packages = sorted({line.partition(": ")[0] for line in owners})
    # The packages' terms refer to these.
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for name in (package.partition(":")[0] for package in packages):
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
    form = "${Package}, from Debian's source package ${source:Package} ${source:Version}\n"
    (folder / "SOURCES").write_text(_output("dpkg-query", "--show", "-f", form, *packages))
