"""A disk of our own that can be filled: a tmpfs, which only root on Linux may mount."""

import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.waiting import eventually

ROOM = "size=1g,nr_inodes=100k"


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        """Shrink it to what it holds, in blocks and in files, since a new folder takes both on
        most disks. That fails if something was written meanwhile."""

        def shrunk():
            usage = os.statvfs(self.folder)
            blocks, files = usage.f_blocks - usage.f_bfree, usage.f_files - usage.f_ffree
            # To tmpfs, a size of 0 means no limit.
            return _mount(f"remount,nr_blocks={max(blocks, 1)},nr_inodes={files}", self.folder)

        eventually(shrunk, "the disk to fill")

    def free(self):
        assert _mount(f"remount,{ROOM}", self.folder)


@contextmanager
def small_disk(folder):
    """Yields None, and leaves a plain folder, where mounting is not allowed."""
    folder.mkdir(parents=True)
    if sys.platform != "linux" or not _mount(ROOM, "-t", "tmpfs", "backline-chaos", folder):
        yield None
        return
    try:
        yield Disk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _mount(options, *arguments):
    command = ["mount", "--options-mode=ignore", "-o", options, *arguments]
    return subprocess.run(command, capture_output=True).returncode == 0
