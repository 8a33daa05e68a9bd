import pytest

from backline_music.notation import MeterChange, MeterMap, Note, Signature, format_grid, parse_grid
from backline_service.errors import InvalidArgument, LimitExceeded

BAR = 3840


def test_hits_accents_ghosts_and_holds():
    pattern = parse_grid("Open Hat x.X.o-x_\nC2: .......x")
    assert pattern.notes == (
        Note(0, 240, 46, 100),
        Note(480, 240, 46, 127),
        Note(960, 240, 46, 50),
        Note(1440, 480, 46, 100),
        Note(1680, 240, 36, 100),
    )
    assert pattern.length == BAR // 2


@pytest.mark.parametrize(
    "text",
    [
        "kick x.......x.......x.......x.......",
        "\ufeffKICK:\t|x... .... x... ....|x… .... x·······|\r\n\r\n",
        "bass drum x.......|x.......|x.......|x.......",
        "36 x-------*4",
        "bd|x.......x.......| ×2",
        "step 1/2\nkick (x | x)*2",
        "step: 1/8t\nkick x.....x.....*2",
    ],
)
def test_ways_to_write_two_bars_of_half_notes(text):
    pattern = parse_grid(text)
    assert [(note.start, note.pitch) for note in pattern.notes] == [
        (start, 36) for start in range(0, 2 * BAR, 1920)
    ]
    assert pattern.length == 2 * BAR


def test_a_repeat_takes_only_the_bar_before_it():
    notes = parse_grid("step 1/4\nkick x... | .x..*2 | .*4 | ...x").notes
    assert [note.start // 960 for note in notes] == [0, 5, 9, 19]


def test_bar_lines_follow_the_meter():
    meter = MeterMap([MeterChange(2, Signature(7, 8))])
    assert parse_grid("step 1/8\nkick x....... | x......", meter).length == BAR + 7 * 480


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("snare ....x.......x..", "15 steps, but the rows above last 16"),
        ("snare ....x.......x.. | x", "15 steps.*takes 16"),
        ("snare ....?...", "'\\?' is not a step"),
        ("snare ._", "holds the hit before"),
        ("snare (x...", "left open"),
        ("snare", "no steps"),
        ("zzz x...", "not a pitch"),
        ("velocity x=200", "1 to 127"),
        ("from 2|1", "above the first row"),
    ],
)
def test_errors_name_the_line_and_the_fix(row, says):
    with pytest.raises(InvalidArgument, match=f"Line 2.*{says}"):
        parse_grid(f"kick x...*4\n{row}")


@pytest.mark.parametrize("row", ["kick x*999999999", "kick .*999999999"])
def test_huge_repeats_are_refused_before_they_are_written_out(row):
    with pytest.raises(LimitExceeded):
        parse_grid(row)


def test_an_eight_bar_beat_prints_in_a_few_lines():
    bar = [(36, step) for step in (0, 6, 8)] + [(38, 4), (38, 12)]
    bar += [(42, step) for step in range(0, 16, 2)]
    notes = [Note(n * BAR + step * 240, 240, pitch) for n in range(8) for pitch, step in bar]
    assert len(notes) == 104
    assert format_grid(notes).text.splitlines() == [
        "step 1/16",
        "kick  x.....x.x.......*8",
        "snare ....x.......x...*8",
        "hat   x.x.x.x.x.x.x.x.*8",
    ]
    varied = [Note(each.start, 60, each.pitch, 70 + n % 29) for n, each in enumerate(notes)]
    printed = format_grid(varied)
    assert not printed.misfits
    assert len(printed.text.encode()) < 1000


@pytest.mark.parametrize(
    "text",
    [
        "from 5|1\nstep 1/16\nkick (x............... | ........x.......)*3",
        "step 1/16\nkick x...x...x...x...\nstep 1/8t\nhat  x.xx.xx.xx.x",
        "velocity a=83\nstep 1/16\nlength 1/64\nsnare ....a.......X..o",
    ],
)
def test_a_tidy_grid_prints_as_it_was_written(text):
    assert format_grid(parse_grid(text).notes).text == text


def test_notes_off_the_grid_are_reported_and_not_moved():
    late = Note(965, 240, 36)
    printed = format_grid([Note(0, 240, 36), late])
    assert printed.misfits == (late,)
    assert "Not an exact fit" in printed.text
    assert late in parse_grid(printed.text).notes
