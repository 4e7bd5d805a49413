#!/usr/bin/env python3
"""Packs built binaries as archives, wheels and npm packages, and lists their checksums.

The same binaries always give the same files. It needs Python 3.11, and `readelf` for a Linux binary.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from targets import TARGETS, Target, UnfitBinary

REPOSITORY = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]

# On both PyPI and npm, `skillpm` is an unrelated tool.
NAME = "skillpm-cli"


@dataclass(frozen=True)
class File:
    """One file of an archive."""

    path: str
    content: bytes
    mode: int = 0o644


def licences(prefix: str) -> list[File]:
    return [File(prefix + path.name, path.read_bytes()) for path in sorted(REPOSITORY.glob("LICENSE-*"))]


def write_tar(path: Path, files: list[File], level: int) -> None:
    with gzip.GzipFile(path, "wb", level, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
        for file in files:
            entry = tarfile.TarInfo(file.path)
            entry.size = len(file.content)
            entry.mode = file.mode
            tar.addfile(entry, io.BytesIO(file.content))


def write_zip(path: Path, files: list[File], level: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.path)
            # Installers read the mode only of a regular file that was packed on Unix.
            entry.create_system = 3
            entry.external_attr = (0o100000 | file.mode) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED, level)


def wheel_files(stem: str, tag: str, binary: File) -> list[File]:
    """Returns what a wheel holds. An installer puts what is in `scripts` on the PATH."""
    info = f"{stem}.dist-info"
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {CRATE['description']}\n"
        f"License-Expression: {CRATE['license']}\n"
    )
    for licence in licences(""):
        metadata += f"License-File: {licence.path}\n"
    metadata += "Description-Content-Type: text/markdown\n\n"
    wheel = f"Wheel-Version: 1.0\nGenerator: skillpm\nRoot-Is-Purelib: false\nTag: {tag}\n"

    files = [
        File(f"{stem}.data/scripts/{binary.path}", binary.content, binary.mode),
        *licences(f"{info}/licenses/"),
        File(f"{info}/METADATA", metadata.encode() + (REPOSITORY / "README.md").read_bytes()),
        File(f"{info}/WHEEL", wheel.encode()),
    ]

    record = ""
    for file in files:
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).decode().rstrip("=")
        record += f"{file.path},sha256={digest},{len(file.content)}\n"
    record += f"{info}/RECORD,,\n"
    return [*files, File(f"{info}/RECORD", record.encode())]


def write_npm_package(out: Path, name: str, fields: dict[str, object], files: list[File], level: int) -> None:
    manifest = {
        "name": name,
        "version": VERSION,
        "description": CRATE["description"],
        "license": CRATE["license"],
        **fields,
    }
    files = [File("package.json", json.dumps(manifest, indent=2).encode()), *licences(""), *files]
    packed = [File(f"package/{file.path}", file.content, file.mode) for file in files]
    write_tar(out / f"{name}-{VERSION}.tgz", packed, level)


def npm_name(target: Target) -> str:
    """Returns the name under which launcher.js looks for the binary of `target`."""
    return f"{NAME}-{target.npm_os}-{target.npm_cpu}"


def pack_binary(out: Path, triple: str, path: Path, level: int) -> None:
    """Writes the archive, the wheel and the npm package of one target."""
    target = TARGETS[triple]
    binary = File(target.program(), path.read_bytes(), 0o755)
    tag = f"py3-none-{target.wheel_platform(path)}"

    write_tar(out / f"skillpm-{triple}.tar.gz", [*licences(""), binary], level)

    stem = f"{NAME.replace('-', '_')}-{VERSION}"
    write_zip(out / f"{stem}-{tag}.whl", wheel_files(stem, tag, binary), level)

    fields: dict[str, object] = {"os": [target.npm_os], "cpu": [target.npm_cpu]}
    if target.npm_os == "linux":
        fields["libc"] = ["glibc"]
    write_npm_package(out, npm_name(target), fields, [binary], level)


def pack_launcher(out: Path, triples: list[str], level: int) -> None:
    """Writes the npm package that users name. Of its dependencies, npm installs the one that fits."""
    fields: dict[str, object] = {
        "bin": {"skillpm": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {npm_name(TARGETS[triple]): VERSION for triple in triples},
    }
    files = [
        File("launcher.js", (REPOSITORY / "release/launcher.js").read_bytes(), 0o755),
        File("README.md", (REPOSITORY / "README.md").read_bytes()),
    ]
    write_npm_package(out, NAME, fields, files, level)


def write_checksums(out: Path) -> None:
    lines = ""
    for path in sorted(out.iterdir()):
        lines += f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
    (out / "SHA256SUMS").write_bytes(lines.encode())


def parse_binary(argument: str) -> tuple[str, Path]:
    triple, _, path = argument.partition("=")
    if triple not in TARGETS:
        raise argparse.ArgumentTypeError(f"`{triple}` is not one of {', '.join(TARGETS)}")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"`{path}` is not a file")
    return triple, Path(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder that is new or empty")
    parser.add_argument("binaries", nargs="+", type=parse_binary, metavar="TARGET=BINARY")
    parser.add_argument("--level", type=int, choices=range(10), default=9, help="how hard to compress")
    arguments = parser.parse_args()
    out: Path = arguments.out
    binaries: dict[str, Path] = dict(arguments.binaries)

    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        sys.exit(f"error: `{out}` is not empty")

    for triple, path in binaries.items():
        try:
            pack_binary(out, triple, path, arguments.level)
        except UnfitBinary as error:
            sys.exit(f"error: `{path}` is no binary for {triple}: {error}")
    pack_launcher(out, sorted(binaries), arguments.level)
    write_checksums(out)


if __name__ == "__main__":
    main()
