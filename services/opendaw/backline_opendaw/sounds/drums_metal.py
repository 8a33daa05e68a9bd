"""Hi-hats, cymbals and bells."""

from backline_opendaw.sounds.drums_signal import (
    Signal,
    band,
    bronze,
    burst,
    clock,
    fall,
    modes,
    noise,
    saturate,
    squares,
    tone,
    unit_rms,
)

# The six oscillators from which the TR-808 makes all its metal. The last two are the cowbell.
OSCILLATORS_HZ = (205.3, 304.4, 369.6, 522.7, 540.0, 800.0)


def analog_hat(decay: float, attack: float = 0.0) -> Signal:
    time = clock(decay)
    metal = unit_rms(band(squares(time, OSCILLATORS_HZ), 7200, 12000, steepness=3))
    return (metal + 0.2 * noise(time, 8000, 14000)) * fall(time, decay, attack=attack)


def bright_hat(decay: float, attack: float = 0.0) -> Signal:
    """Dense and squashed, like an early sampled hat."""
    time = clock(decay)
    metal = bronze(time, 5200, 15000, 160) + 0.3 * bronze(time, 2800, 5200, 25)
    hiss = 0.7 * noise(time, 6000, 15000, steepness=2)
    return (metal + hiss) * saturate(fall(time, decay, attack=attack), 1.8)


def acoustic_hat(decay: float, attack: float = 0.0) -> Signal:
    """Two plates that chatter against each other, and the stick's knock."""
    time = clock(decay)
    chatter = 1 + 0.22 * noise(time, 25, 110)
    plates = bronze(time, 3400, 9500, 260) + 0.75 * noise(time, 5500, 13000, steepness=2)
    body = 0.3 * bronze(time, 380, 3400, 70) * fall(time, 0.7 * decay, attack=attack)
    stick = 0.0 if attack else 0.9
    wash = plates * chatter * fall(time, decay, attack=attack)
    return wash + body + stick * burst(time, 1200, 7000, 0.012)


def analog_cymbal(decay: float, hz: float, tune: float = 1.0) -> Signal:
    """The oscillator bank in two bands: a long one at `hz` and a short, bright one."""
    time = clock(0.8 * decay)
    bank = squares(time, [pitch * tune for pitch in OSCILLATORS_HZ])
    body = unit_rms(band(bank, hz, 1.8 * hz, steepness=2)) + 0.3 * noise(time, hz, 12000)
    sizzle = unit_rms(band(bank, 7500, 13000, steepness=2))
    return body * fall(time, decay) + 1.5 * sizzle * fall(time, 0.3 * decay)


def crash(decay: float, hz: float, hiss: float) -> Signal:
    """Energy climbs from the low modes into the wash around `hz`, whose top dies first."""
    time = clock(0.8 * decay)
    gong = 0.4 * bronze(time, 0.09 * hz, 0.6 * hz, 110) * fall(time, decay)
    wash = bronze(time, 0.55 * hz, 1.7 * hz, 700) * fall(time, 0.95 * decay, attack=0.02)
    air = hiss * noise(time, hz, 13000) * fall(time, 0.7 * decay, attack=0.035)
    return gong + wash + air + 1.3 * burst(time, 900, 9000, 0.07)


def ride(decay: float, hz: float) -> Signal:
    """A stick's ping around `hz`, over a low wash that lasts."""
    time = clock(0.7 * decay)
    ping = bronze(time, 0.7 * hz, 2.2 * hz, 45) * fall(time, 0.3 * decay)
    wash = 0.3 * bronze(time, 0.6 * hz, 2.6 * hz, 500) + 0.14 * bronze(time, 320, 0.6 * hz, 60)
    return ping + wash * fall(time, decay) + burst(time, 4000, 14000, 0.03)


def ride_bell(hz: float) -> Signal:
    time = clock(1.4)
    cup = [(1, 0.5, 1.6), (2.31, 0.6, 1.5), (3.42, 1, 1.7), (4.19, 0.9, 1.3), (5.23, 0.6, 1)]
    ring = modes(time, hz, [*cup, (7.31, 0.5, 0.8), (9.6, 0.35, 0.5)])
    wash = 0.22 * bronze(time, 3000, 12000, 150) * fall(time, 1.2)
    return ring + wash + 0.7 * burst(time, 3000, 12000, 0.015)


def analog_cowbell() -> Signal:
    time = clock(0.55)
    pair = band(squares(time, OSCILLATORS_HZ[-2:]), 750, 2600)
    return pair * (fall(time, 0.07) + 0.4 * fall(time, 0.6))


def bell(hz: float, decay: float) -> Signal:
    """A cowbell or agogo: folded sheet metal."""
    time = clock(decay)
    sheet = [(1, 1, 1), (1.37, 0.5, 0.6), (2.08, 0.65, 0.7), (2.71, 0.45, 0.5), (3.93, 0.35, 0.35)]
    ring = modes(time, hz, [(ratio, level, part * decay) for ratio, level, part in sheet])
    return saturate(ring + 0.5 * burst(time, 1500, 7000, 0.015), 1.4)


def tambourine(hz: float) -> Signal:
    """Pairs of jingles that meet several times."""
    time = clock(0.4)
    jingles = bronze(time, 0.65 * hz, 1.7 * hz, 40) + 0.45 * noise(time, hz, 15000, steepness=2)
    rebounds = 0.5 * fall(time, 0.12, delay=0.017) + 0.35 * fall(time, 0.4, delay=0.038)
    return jingles * (fall(time, 0.09) + rebounds)


def triangle(decay: float) -> Signal:
    time = clock(0.8 * decay)
    rod = [(1, 0.3), (2.76, 0.8), (3.9, 1), (5.12, 0.7), (6.45, 0.6), (8.3, 0.4)]
    ring = modes(time, 1480, [(ratio, level, decay) for ratio, level in rod])
    return ring * (1 + 0.12 * tone(time, 6)) + 0.4 * burst(time, 5000, 14000, 0.005)
