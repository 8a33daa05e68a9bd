"""Our desks speak the vocabulary that the tools and the show service read."""

import pytest

from backline_console.osc.link import Link
from backline_console.osc.row import OscRow
from backline_console.practice import channel_rows as practice
from backline_console.practice.mixer import Mixer
from backline_console.scene_files import MODELS
from backline_service.desk_rows import STRIP, StripRow

NEVER_OPENED = Link("127.0.0.1", 10023, "never opened")
DESKS = {
    "practice": lambda: practice.channel_rows(Mixer.with_inputs(2)),
    "x32": lambda: [OscRow(NEVER_OPENED, *table) for table in MODELS["x32"].tables],
    "xair": lambda: [OscRow(NEVER_OPENED, *table) for table in MODELS["xair"].tables],
}


@pytest.mark.parametrize("desk", DESKS)
def test_a_desk_serves_the_declared_rows_and_fields(desk):
    served = {row.template: row for row in DESKS[desk]() if row.template.startswith(STRIP)}
    # The head amp stands for a socket's row, and so is in no table.
    tabled = set(StripRow) - {StripRow.HEAD_AMP}
    assert served.keys() - {StripRow.HEAD_AMP.template} == {row.template for row in tabled}
    for declared in tabled:
        row = served[declared.template]
        fields = {name for instance in row.instances for name in row.fields_of(instance)}
        assert fields <= set(declared.fields), declared
