"""Our desks speak the vocabulary that the tools and the show service read."""

import pytest

from backline_console.osc.link import Link
from backline_console.practice import channel_rows as practice
from backline_console.practice.mixer import Mixer
from backline_console.x32 import channel_rows as x32
from backline_service.desk_rows import STRIP, StripRow

DESKS = {
    "practice": lambda: practice.channel_rows(Mixer.with_inputs(2)),
    "x32": lambda: x32.channel_rows(Link("127.0.0.1", 10023, "never opened")),
}


@pytest.mark.parametrize("desk", DESKS)
def test_a_desk_serves_the_declared_rows_and_fields(desk):
    served = {row.template: row for row in DESKS[desk]() if row.template.startswith(STRIP)}
    assert served.keys() == {row.template for row in StripRow}
    for declared in StripRow:
        row = served[declared.template]
        fields = {name for instance in row.instances for name in row.fields_of(instance)}
        assert fields <= set(declared.fields), declared
