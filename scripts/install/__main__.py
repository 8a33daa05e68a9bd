"""`python -m scripts.install [--developers | --then COMMAND...]`, with the Python of .venv."""

import argparse
import fcntl
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from .installer import RECORD, Installer
from .pip import say
from .project import Project

PYTHON = (sys.executable, "-P", "-m")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--developers", action="store_true", help="add what the tests need")
    parser.add_argument(
        "--then", nargs=argparse.REMAINDER, help="become this command before torch has arrived"
    )
    options = parser.parse_args()
    with RECORD.with_suffix(".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another set-up of this clone to end")
            fcntl.flock(lock, fcntl.LOCK_EX)
        installer = Installer(Project(Path.cwd()))
        if options.developers:
            installer.install_for_developers()
            installer.report(whole=True)
            return
        installer.install_early()
        if options.then:
            _prepare_engine()
            installer.report(whole=False)
            _go_on_beside(options.then)
        installer.install_late()
        installer.report(whole=True)
    if options.then:
        subprocess.run([*PYTHON, "backline_cli", "setup"], check=False)
        say("Set-up has finished.")


def _prepare_engine() -> None:
    """If this fails it says why, and the other services still serve."""
    # Python may be told to write no bytecode, and would then compile our sources at every start.
    sources = ["-x", "node_modules", "cli", "gateway", "proto", "services"]
    subprocess.run([*PYTHON, "compileall", "-q", *sources], check=False)
    command = [*PYTHON, "backline_cli", "setup", "--services", "opendaw", "--essential"]
    subprocess.run(command, check=False)


def _go_on_beside(command: list[str]) -> None:
    """This process becomes the command, and a copy of it returns, to live no longer than that."""
    watched, held = os.pipe()
    if os.fork():
        os.set_inheritable(held, True)
        os.execv(command[0], command)
    os.close(held)
    # Its own group, so that one signal ends pip and whatever pip started.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.nice(10)

    def end_with_command() -> None:
        os.read(watched, 1)
        os.killpg(0, signal.SIGTERM)

    threading.Thread(target=end_with_command, daemon=True).start()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("Set-up was stopped. Run make again to go on.") from None
