"""The platforms that get a binary, and what npm and Python call each."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# A `manylinux` wheel may count on these libraries, and on the loader, without bringing them.
SYSTEM_LIBRARIES = {"libc.so.6", "libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0", "librt.so.1"}

# What `readelf` calls each of npm's processors.
ELF_MACHINES = {"x64": "X86-64", "arm64": "AArch64"}


class UnfitBinary(Exception):
    """A binary of which the wheel's platform tag would not be true."""


@dataclass(frozen=True)
class Target:
    """An operating system and a processor."""

    npm_os: str
    npm_cpu: str
    # On Linux, `{glibc}` stands for the oldest glibc that can load the binary.
    wheel_tag: str

    def program(self) -> str:
        return "skillpm.exe" if self.npm_os == "win32" else "skillpm"

    def wheel_platform(self, binary: Path) -> str:
        if self.npm_os != "linux":
            return self.wheel_tag
        major, minor = required_glibc(binary, ELF_MACHINES[self.npm_cpu])
        return self.wheel_tag.format(glibc=f"{major}_{minor}")


TARGETS = {
    "x86_64-unknown-linux-gnu": Target("linux", "x64", "manylinux_{glibc}_x86_64"),
    "aarch64-unknown-linux-gnu": Target("linux", "arm64", "manylinux_{glibc}_aarch64"),
    # The release workflow sets MACOSX_DEPLOYMENT_TARGET to match.
    "aarch64-apple-darwin": Target("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": Target("win32", "x64", "win_amd64"),
}


def required_glibc(binary: Path, machine: str) -> tuple[int, int]:
    """Returns the newest version of glibc that a symbol of `binary` needs."""
    command = ["readelf", "--file-header", "--dynamic", "--version-info", "--wide", str(binary.resolve())]
    in_english = {**os.environ, "LC_ALL": "C"}
    report = subprocess.run(command, env=in_english, capture_output=True, text=True, check=False).stdout
    if not re.search(rf"Machine:.*{machine}", report):
        raise UnfitBinary(f"it is not an ELF file for {machine}")

    for library in re.findall(r"Shared library: \[(.+)\]", report):
        if library not in SYSTEM_LIBRARIES and not library.startswith("ld-linux"):
            raise UnfitBinary(f"it needs `{library}`, which not every Linux has")

    # Rust itself needs 2.17.
    versions = [(2, 17)]
    for major, minor in re.findall(r"Name: GLIBC_(\d+)\.(\d+)", report):
        versions.append((int(major), int(minor)))
    if "Name: GLIBC_ABI_DT_RELR" in report:
        versions.append((2, 36))
    return max(versions)
