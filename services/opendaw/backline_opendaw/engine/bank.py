"""The General MIDI bank: the system's copy of FluidR3, or one that is downloaded on first use."""

import hashlib
import logging
import threading
import time
from functools import cache
from pathlib import Path

import httpx

from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import RackError
from backline_service.workspace import atomic_write

logger = logging.getLogger(__name__)

# Frank Wen's Fluid R3, under the MIT licence.
FILE_NAME = "FluidR3_GM.sf2"
SHA256 = "74594e8f4250680adf590507a306655a299935343583256f3b722c48a1bc1cb0"
SIZE = 148_398_306
SYSTEM_FOLDERS = (
    "/usr/share/sounds/sf2",
    "/usr/share/soundfonts",
    "/usr/local/share/soundfonts",
    "/opt/homebrew/share/soundfonts",
)
OFF = "none"
# A download is waited for this long, over all the calls that need it. It then goes on alone.
WAIT_S = 20.0
RETRY_AFTER_S = 60.0


class SoundBank:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._downloaded = settings.cache.parent / "sounds" / FILE_NAME
        self._lock = threading.Lock()
        self._download: threading.Thread | None = None
        self._started = self._failed = -RETRY_AFTER_S
        self._received = 0
        self._failure = ""

    def file(self) -> Path | None:
        """It starts the download if need be, and blocks for a while."""
        with self._lock:
            if not self._present() and self._may_download():
                self._started, self._received, self._failure = time.monotonic(), 0, ""
                self._download = threading.Thread(target=self._fetch, daemon=True)
                self._download.start()
        if self._download:
            self._download.join(max(0, self._started + WAIT_S - time.monotonic()))
        return self._present()

    @property
    def absence(self) -> str:
        """Why there was no bank, and what to do."""
        named = self._settings.sound_bank
        install = "Install Debian's fluid-soundfont-gm, or set BACKLINE_SOUND_BANK to an .sf2 file"
        if self._present():
            return "The General MIDI bank was not here yet, and now is. Set the sounds again."
        if named:
            state = "is none" if named == OFF else "names no file"
            return f"There is no General MIDI bank, since BACKLINE_SOUND_BANK {state}."
        if self._download and self._download.is_alive():
            return (
                f"The General MIDI bank is downloading: {self._received // 10**6} of "
                f"{SIZE // 10**6} MB. Set the sounds again when it is done."
            )
        cause = f"could not be downloaded: {self._failure}" if self._failure else "is not here"
        return f"The General MIDI bank {cause}. {install}, and set the sounds again."

    def _present(self) -> Path | None:
        usual = [*(Path(folder, FILE_NAME) for folder in SYSTEM_FOLDERS), self._downloaded]
        named = self._settings.sound_bank
        places = [] if named == OFF else [Path(named).expanduser()] if named else usual
        return next((path for path in places if path.is_file()), None)

    def _may_download(self) -> bool:
        busy = self._download and self._download.is_alive()
        wanted = not self._settings.sound_bank and self._settings.sound_bank_url != OFF
        return wanted and not busy and time.monotonic() >= self._failed + RETRY_AFTER_S

    def _fetch(self) -> None:
        url, digest = self._settings.sound_bank_url, hashlib.sha256()
        logger.info("Downloading the General MIDI bank, %d MB, from %s", SIZE // 10**6, url)
        try:
            self._downloaded.parent.mkdir(parents=True, exist_ok=True)
            with (
                httpx.stream("GET", url, follow_redirects=True, timeout=15) as response,
                atomic_write(self._downloaded) as scratch,
                scratch.open("wb") as file,
            ):
                if not response.is_success:
                    raise ValueError(f"the server answered {response.status_code}")
                for block in response.iter_bytes():
                    self._received += file.write(block)
                    digest.update(block)
                    if self._received > SIZE:
                        break
                if digest.hexdigest() != SHA256:
                    raise ValueError("the file that came has the wrong SHA-256")
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, RackError) as error:
            self._failed, self._failure = time.monotonic(), str(error).rstrip(".") or "no answer"
            logger.warning("The General MIDI bank was not downloaded: %s", self._failure)


@cache
def sound_bank() -> SoundBank:
    return SoundBank(EngineSettings())
