"""traps_recall."""

import pytest

NOTES = """\
# Notes

- Not a trap.

## 3. Traps that cost time

Each of these took a night:

- **Meters** read zero unless
  something watches them.
  - Open a watch first.
- The fader floor is -90 dB.

### Packaging

1. The wheel builds with a folder missing.

### Phantom power pops

Mute the channel first.

## Style

- Nor is this.
"""
TRAPS = [
    (9, "**Meters** read zero unless something watches them. - Open a watch first."),
    (12, "The fader floor is -90 dB."),
    (16, "The wheel builds with a folder missing."),
    (18, "Phantom power pops: Mute the channel first."),
]


def recalled(rack, **arguments):
    return [
        (each["line"], each["text"]) for each in rack.call("traps_recall", **arguments)["traps"]
    ]


@pytest.mark.parametrize(
    "saved",
    [
        NOTES.encode(),
        NOTES.replace("\n", "\r\n").encode("utf-8-sig"),
        NOTES.replace("## 3. Traps that cost time", "##TRAPS:").encode(),
        NOTES.replace("\n", "  \n").replace("## ", "##   ").encode(),
        NOTES.replace("\n", "\n    ").encode(),
        NOTES.replace("\n- ", "\n* ").encode(),
    ],
)
def test_an_empty_query_gives_every_trap_however_the_notes_are_saved(rack, tree, saved):
    tree.write({"CLAUDE.md": saved})
    assert recalled(rack) == recalled(rack, query=" ") == TRAPS


def test_a_query_ranks_them(rack, tree):
    tree.write({"AGENTS.md": NOTES})
    assert recalled(rack, query="watching a meter on a fader") == TRAPS[:2]
    assert recalled(rack, query='fader" OR (floor* NEAR meter', limit=1) == [TRAPS[1]]
    assert recalled(rack, query="xylophone") == recalled(rack, query="*") == []


def test_all_means_more_than_the_usual_limit(rack, tree):
    rows = "".join(f"| hum {number} | lift it |\n" for number in range(30))
    tree.write({"CLAUDE.md": f"# Gotchas\n\n| What | Fix |\n|-|-|\n{rows}"})
    assert recalled(rack)[29] == (34, "hum 29: lift it")
    assert len(recalled(rack, query="hum")) == 8


def test_a_tree_without_the_file_or_the_section_says_so(rack, tree):
    assert "no CLAUDE.md or AGENTS.md" in rack.call("traps_recall")["notice"]
    tree.write({"CLAUDE.md": "# Bootstraps\n- One.\n```\n## Traps\n- Two.\n```"})
    answer = rack.call("traps_recall")
    assert (answer["traps"], answer["notice"]) == ([], "No traps section was found in CLAUDE.md.")
