"""Run every benchmark, or those named: `make bench ONLY="gateway daw"`."""

import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import benchmarks

modules = {
    found.name: import_module(f"benchmarks.{found.name}")
    for found in pkgutil.iter_modules(benchmarks.__path__)
    if found.name != "__main__"
}
known = [name for name, module in modules.items() if hasattr(module, "run")]
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"There is no benchmark {unknown.pop()}. There are: {', '.join(known)}.")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or known:
    print(f"\n{name}: {modules[name].__doc__.splitlines()[0]} (load {os.getloadavg()[0]:.1f})")
    with tempfile.TemporaryDirectory() as folder:
        modules[name].run(Path(folder))
