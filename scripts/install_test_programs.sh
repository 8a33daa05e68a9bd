#!/bin/sh
# The programs that only the tests use, as PROGRAM:DEBIAN_PACKAGE. A test skips without its program.
set -eu

missing=""
for pair in ffmpeg:ffmpeg jackd:jackd2 ip:iproute2 fluidsynth:fluidsynth \
    firefox-esr:firefox-esr pulseaudio:pulseaudio; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
[ -f /usr/share/sounds/sf2/FluidR3_GM.sf2 ] || missing="$missing fluid-soundfont-gm"
if command -v dpkg >/dev/null && ! dpkg -s libportaudio2 >/dev/null 2>&1; then
    missing="$missing libportaudio2"
fi
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    echo "Some tests will skip. To run them too, install these (Debian's names):$missing"
fi
