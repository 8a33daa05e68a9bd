"""Compile the protos into Python stubs and the descriptor sets that backends serve.

Usage: generate_stubs.py [--check] [CONTRACT...], where a contract is a folder such as `opendaw`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

PROTO_ROOT = Path(__file__).resolve().parent.parent / "proto"
GENERATED = ("*_pb2*.py", "*_pb2*.pyi", "*.binpb")


def compile_contract(folder: Path, root: Path) -> dict[str, bytes]:
    """The generated files for the protos in one folder, by file name."""
    package = folder.relative_to(root)
    plugins = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch, package, "descriptors.binpb")
        descriptors.parent.mkdir(parents=True)
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{root}", f"-I{PROTO_ROOT}"]
        command += [f"--{kind}_out={scratch}" for kind in ("python", "grpc_python")]
        command += [f"--{kind}_out=quiet:{scratch}" for kind in ("mypy", "mypy_grpc")]
        command += ["--include_imports", "--include_source_info", f"-o{descriptors}"]
        command += [str(path) for path in sorted(folder.glob("*.proto"))]
        subprocess.run(command, check=True, env={**os.environ, "PATH": plugins})
        descriptors.write_bytes(_only_our_comments(descriptors.read_bytes()))
        return {
            path.name: path.read_bytes()
            for path in descriptors.parent.iterdir()
            if not _is_empty_service_stub(path)
        }


def _only_our_comments(serialized: bytes) -> bytes:
    """Drop line positions, so that the file changes only when the contract does."""
    descriptor_set = FileDescriptorSet.FromString(serialized)
    for file in descriptor_set.file:
        locations = [] if file.name.startswith("google/") else file.source_code_info.location
        comments = [(list(at.path), at.leading_comments) for at in locations if at.leading_comments]
        file.ClearField("source_code_info")
        for path, comment in comments:
            file.source_code_info.location.add(path=path, leading_comments=comment)
    return descriptor_set.SerializeToString(deterministic=True)


def _is_empty_service_stub(path: Path) -> bool:
    return path.stem.endswith("_grpc") and b"Stub" not in path.read_bytes()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail on drift and write nothing")
    parser.add_argument("contracts", nargs="*")
    options = parser.parse_args()
    stale: list[Path] = []
    for folder in sorted({path.parent for path in PROTO_ROOT.rglob("*.proto")}):
        if options.contracts and folder.parent.name not in options.contracts:
            continue
        wanted = compile_contract(folder, PROTO_ROOT)
        found = {path.name: path.read_bytes() for glob in GENERATED for path in folder.glob(glob)}
        for name in sorted(wanted.keys() | found.keys()):
            if wanted.get(name) == found.get(name):
                continue
            if options.check:
                stale.append(folder / name)
            elif name in wanted:
                (folder / name).write_bytes(wanted[name])
            else:
                (folder / name).unlink()
    for path in stale:
        print(f"{path.relative_to(PROTO_ROOT.parent)} is out of date: run `make generate`")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
