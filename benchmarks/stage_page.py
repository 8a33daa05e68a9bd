"""How soon the stage page, in Chromium at a phone's size, shows a cue that an agent made."""

import random
import statistics
import time

from benchmarks.measuring import report
from tests.support.browser import PHONE, chromium
from tests.support.rack import backline, running_rack

CUES = 30
SONGS = [
    {"name": patch, "patch": patch, "moves": [{"strip": "Keys", "db": db}]}
    for patch, db in (("Organ", -6), ("Strings", 0))
]
NOTE_CHANGES = """() => new MutationObserver(() => {window.changedAt = Date.now()})
    .observe(document.querySelector(".song"), {childList: true})"""


def run(folder):
    services, rng, delays = "console,mainstage,player,show", random.Random(0), []
    with running_rack(folder, "--simulate", services=services) as rack, chromium() as browser:
        rack.call("show_setlist", songs=SONGS)
        page = browser.new_context(**PHONE).new_page()
        page.goto(backline("connect", "stage", workspace=folder, check=True).stdout.strip())
        page.locator(".song", has_text="Ready").wait_for()
        page.evaluate(NOTE_CHANGES)
        for number in range(CUES):
            # So that cues fall anywhere in the page's long poll.
            time.sleep(rng.random())
            name, called = SONGS[number % 2]["name"], time.time()
            rack.call("show_cue", song=name)
            page.locator(".song", has_text=name).wait_for()
            delays.append(page.evaluate("window.changedAt") - called * 1000)
    report("from the agent's call to the song on the page, median", statistics.median(delays), "ms")
    report(f"  worst of {CUES}", max(delays), "ms", under=500)
