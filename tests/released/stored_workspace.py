"""A release's recorded workspace: its files, and the rack that opens them."""

import os
import tarfile
from decimal import Decimal

from tests.support.rack import running_rack

ARCHIVE = "workspace.tar.xz"
# By topic, the calls that open the workspace, in order, and what the release answered.
ANSWERS = "workspace.json"
RENDER = "renders/as released.flac"
CORPUS_TREE = "handbook"


def whole_rack(workspace):
    return running_rack(
        workspace,
        *("--simulate", "--tree", workspace / CORPUS_TREE),
        services="console,corpus,mainstage,opendaw,show,stems",
        env={
            "BACKLINE_EMBEDDING_MODEL": "none",
            "BACKLINE_MAINSTAGE_TIMEOUT_S": 30,
            "BACKLINE_STEMS_DEVICE": "cpu",
        },
    )


def finished(rack, tool, arguments):
    """The answer to a call, after any job that it began."""
    answer = rack.result(tool, **arguments).structured_content
    while answer.get("job", {}).get("state") in ("queued", "running"):
        answer = rack.result("rack_job", action="wait", id=answer["job"]["id"]).structured_content
    return answer


def pack(workspace, files, archive):
    """With no owner, and with times to the nanosecond, by which a cached split is known."""
    with tarfile.open(archive, "w:xz") as tar:
        for path in files:
            member, facts = tarfile.TarInfo(path.relative_to(workspace).as_posix()), path.stat()
            member.size = facts.st_size
            member.pax_headers = {"mtime": str(Decimal(facts.st_mtime_ns).scaleb(-9))}
            with path.open("rb") as content:
                tar.addfile(member, content)


def unpack(archive, workspace):
    with tarfile.open(archive) as tar:
        for member in tar:
            path = workspace / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(tar.extractfile(member).read())
            written_ns = int(Decimal(member.pax_headers["mtime"]).scaleb(9))
            os.utime(path, ns=(written_ns, written_ns))
    return workspace
