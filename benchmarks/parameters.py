"""Every parameter in the catalog, rendered: it changes the sound, or is marked as ignored."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import report
from tests.opendaw.parameter_trials import unheard_parameters
from tests.support.rack import running_rack

# A Modular and a MIDIOutput make no sound to compare, and a NeuralAmp needs someone's model.
NOT_RENDERED = ("MIDIOutput", "NeuralAmp", "ModuleDelay", "ModuleGain", "ModuleMultiplier")
# It chooses among a Cubed's patterns, which only a file from the openDAW app has.
FROM_A_FILE = "patternIndex"


def run(folder, only=()):
    tried = wrong = 0
    with running_rack(folder / "workspace", services="opendaw") as rack:
        names = [each["name"] for each in rack.call("daw_catalog", kind="device")["entries"]]
        for name in only or names:
            (device, *_) = rack.call("daw_catalog", kind="device", query=name)["entries"]
            if "params" in device and name not in NOT_RENDERED:
                marked = {each["name"] for each in device["params"] if each.get("ignored")}
                differing = marked ^ set(unheard_parameters(rack, device)) - {FROM_A_FILE}
                tried, wrong = tried + len(device["params"]), wrong + len(differing)
                if differing:
                    print(f"    {name}: {', '.join(sorted(differing))}", flush=True)
    report(f"of {tried} parameters, those that the catalog is wrong about", wrong, "", under=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), sys.argv[1:])
