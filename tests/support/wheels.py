"""`make wheels`: checks that installing needs no compiler, on each platform and Python."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

PROJECT = Path(__file__).parents[2] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


class Platform(NamedTuple):
    target: str
    system: str
    machine: str
    macos: int = 14
    has_semantic: bool = True
    pythons: tuple[str, ...] = PYTHONS


PLATFORMS = {
    "Linux, x86-64": Platform("x86_64-manylinux_2_28", "linux", "x86_64"),
    "Linux, Arm": Platform("aarch64-manylinux_2_28", "linux", "aarch64"),
    # onnxruntime has no wheels for musl, and no marker tells musl from glibc.
    "Alpine, x86-64": Platform("x86_64-unknown-linux-musl", "linux", "x86_64", has_semantic=False),
    "macOS 13, Intel": Platform("x86_64-apple-darwin", "darwin", "x86_64", macos=13),
    "macOS 15, Intel": Platform("x86_64-apple-darwin", "darwin", "x86_64", macos=15),
    "macOS 13, Arm": Platform("aarch64-apple-darwin", "darwin", "arm64", macos=13),
    "macOS 14, Arm": Platform("aarch64-apple-darwin", "darwin", "arm64"),
    "Windows, x86-64": Platform("x86_64-pc-windows-msvc", "win32", "AMD64"),
    # PyYAML has no wheel there for Python 3.11.
    "Windows, Arm": Platform("aarch64-pc-windows-msvc", "win32", "ARM64", pythons=PYTHONS[1:]),
}


def requirements(platform, python):
    """Markers are settled here, since uv knows no kernel version for another platform."""
    project = tomllib.loads(PROJECT.read_text())["project"]
    extra = project["optional-dependencies"]["semantic"] if platform.has_semantic else []
    kernel = f"Darwin Kernel Version {platform.macos + 9}.0.0"
    environment = {
        "sys_platform": platform.system,
        "platform_machine": platform.machine,
        "platform_version": kernel if platform.system == "darwin" else "",
        "python_version": python,
    }
    return "\n".join(
        f"{each.name}{each.specifier}"
        for each in map(Requirement, project["dependencies"] + extra)
        if not each.marker or each.marker.evaluate(environment)
    )


def problem(name, python):
    platform = PLATFORMS[name]
    wanted = requirements(platform, python)
    # An installer takes the newest version even if it has no wheel. Asking for wheels at once
    # would find an older one, and hide that.
    for options in ([], ["--no-deps", "--only-binary", ":all:"]):
        target = ["--python-platform", platform.target, "--python-version", python]
        target += ["--python", sys.executable]
        done = subprocess.run(
            [sys.executable, "-m", "uv", "pip", "compile", "-", *target, *options],
            input=wanted,
            env=os.environ
            | {"MACOSX_DEPLOYMENT_TARGET": f"{platform.macos}.0", "UV_PYTHON_DOWNLOADS": "never"},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            return done.stderr.strip()
        wanted = done.stdout
    return None


def main():
    cases = [(name, python) for name, its in PLATFORMS.items() for python in its.pythons]
    failed = False
    with ThreadPoolExecutor(4) as pool:
        for (name, python), found in zip(
            cases, pool.map(lambda case: problem(*case), cases), strict=True
        ):
            print(f"{name}, Python {python}: {found or 'wheels'}", flush=True)
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main())
