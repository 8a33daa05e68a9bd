#!/bin/sh
# Makes .venv, or makes it afresh if it is broken or PYTHON names another version.
set -u

TESTED="3.11 3.12 3.13 3.14"
NO_ROOT="Without root: install uv (docs.astral.sh/uv), then run
      uv python install 3.12 && make run PYTHON=\"\$(uv python find 3.12)\""

version_of() { "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null; }
is_usable() { "$1" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
is_tested() { case " $TESTED " in *" $(version_of "$1") "*) is_usable "$1" ;; *) false ;; esac; }

choose_python() {
    for name in python3 python3.12 python3.11 python3.13 python3.14; do
        is_tested $name && echo $name && return
    done
    echo python3
}

if .venv/bin/python -c 'import sys, pip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    [ -z "${PYTHON:-}" ] || [ "$(version_of "$PYTHON")" = "$(version_of .venv/bin/python)" ] && exit 0
fi

python=${PYTHON:-$(choose_python)}
if ! is_usable "$python"; then
    exec >&2
    echo "Backline cannot be set up yet:"
    case $(version_of "$python") in
    "") echo "  - There is no $python, and Backline needs Python 3.11 to 3.14." ;;
    3.1[1-9]) echo "  - $python lacks its venv module (Debian's python3-venv)." ;;
    *) echo "  - $python is $(version_of "$python"), and Backline needs Python 3.11 to 3.14." ;;
    esac
    echo "    $NO_ROOT"
    command -v npm >/dev/null || {
        echo "  - The DAW needs Node.js 20 or newer, with npm."
        echo "    Without root: install nvm (github.com/nvm-sh/nvm), then run: nvm install --lts"
    }
    exit 1
fi
is_tested "$python" || echo "Python $(version_of "$python") is untested: parts may be left out." >&2
echo "Making .venv with Python $(version_of "$python")"
# The one that made it, since PYTHON may be the one in .venv itself.
base=$("$python" -c 'import sys; print(sys._base_executable)')
rm -rf .venv
exec "$base" -m venv .venv
