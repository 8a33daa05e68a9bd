"""Writes docs/reference/moving-over.md from the table in tests/migration, which a test runs row by row."""
# ruff: noqa: E501

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY))

from tests.migration.rows import Call, Row  # noqa: E402
from tests.migration.table import FAMILIES  # noqa: E402

PAGE = REPOSITORY / "docs" / "reference" / "moving-over.md"

OPENING = """\
# Moving over from opendaw-mcp

Generated from `tests/migration/table` by `make generate`.

This page gives Backline's call for each of the {total} tools of opendaw-mcp 1.16. Names are shown
without their prefix `mcp_opendaw_`. A test runs the {offered} examples and checks the effect of
each. The other {left_out} tools are not offered, and their rows say why.

## What differs everywhere

| In opendaw-mcp | In Backline |
| --- | --- |
| An audio unit, and a track inside it | A track, and a lane inside it |
| Indexes of units, regions and effects | [Names](../guide/daw.md#addresses): `Bass`, `Bass/Verse`, `Bass/Reverb` |
| Beats, counted from 0 | `bar\\|beat`, counted from `1\\|1`. Beat 6 is `2\\|3` in 4/4, and `5760p` in any meter. |
| Velocity from 0 to 1 | From 1 to 127 |
| Automation from 0 to 1 | The parameter's own unit, such as Hz or dB |
| One change in a call | Lists of changes. `daw_batch` makes several calls one undo step. |
| A project in memory, until it is saved | Named projects, saved at every edit |
| Live playback | [Rendered previews](../guide/daw-arranging.md#clips-and-the-transport) |

## Old files

Put them in the workspace, or in a folder named with `--allow`.

| File | Brought in by |
| --- | --- |
| `.odaw`, a project | `daw_project` `open`. It holds no audio, so the reply names its samples as missing. Give each one's `file` to `daw_audio` with a `region` that plays it, or to `daw_kit` for a pad. |
| `.opb`, an effect preset | `daw_presets` `apply`, as `file` |
| A preset in base64 | The same, once decoded into an `.odp` file |

The tests build these files in the layouts that opendaw-mcp's source writes. None came from a
running opendaw-mcp.
"""


def page() -> str:
    rows = [row for family in FAMILIES for row in family.rows]
    offered = sum(bool(row.calls) for row in rows)
    opening = OPENING.format(total=len(rows), offered=offered, left_out=len(rows) - offered)
    return "\n".join([opening, *_sections()])


def _sections() -> Iterator[str]:
    for family in FAMILIES:
        yield from (f"## {family.title}", "", "| Old tool | Call | Note |", "| --- | --- | --- |")
        yield from map(_line, family.rows)
        yield ""


def _line(row: Row) -> str:
    calls = "<br>".join(map(_shown, row.calls)) or "Not offered"
    cells = (cell.replace("|", "\\|") for cell in (f"`{row.old}`", calls, row.note))
    return f"| {' | '.join(cells)} |"


def _shown(call: Call) -> str:
    return f"`{call.tool} {json.dumps(call.arguments)}`" if call.arguments else f"`{call.tool}`"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail on drift and write nothing")
    wanted = page().encode()
    if not parser.parse_args().check:
        PAGE.write_bytes(wanted)
    elif not PAGE.exists() or PAGE.read_bytes() != wanted:
        print(f"{PAGE.relative_to(REPOSITORY)} is out of date: run `make generate`")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
