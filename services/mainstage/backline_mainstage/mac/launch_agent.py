"""The LaunchAgent that runs the service natively. CoreMIDI needs a logged-in desktop user."""

import plistlib
import re
import secrets
import sys
from pathlib import Path

from backline_mainstage.mac.own_files import Author, author_of, content_of, write_own
from backline_mainstage.settings import MainstageSettings
from backline_service.errors import InvalidArgument, quoted

LABEL = "org.backline.mainstage"
DEFAULT_LISTEN = "127.0.0.1:8751"
AGENT = Path(f"~/Library/LaunchAgents/{LABEL}.plist")
LOG = Path("~/Library/Logs/backline-mainstage.log")
TOKEN_VARIABLE = "BACKLINE_SERVICE_TOKEN"


def install_agent(settings: MainstageSettings, listen: str) -> str:
    """Returns the service token: the one given, else the one installed before, else a new one."""
    address = re.fullmatch(r"\S+:([0-9]{1,5})", listen)
    if not address or not 0 < int(address[1]) < 2**16:
        raise InvalidArgument(f"{quoted(listen)} is not HOST:PORT, such as {DEFAULT_LISTEN}.")
    if listen.startswith("tls://") and not (settings.service_tls_cert and settings.service_tls_key):
        raise InvalidArgument(
            "tls:// needs BACKLINE_SERVICE_TLS_CERT and BACKLINE_SERVICE_TLS_KEY."
        )
    path = AGENT.expanduser()
    token = settings.service_token or _installed_token(path) or secrets.token_urlsafe(32)
    variables = {"BACKLINE_LISTEN": listen, TOKEN_VARIABLE: token}
    for name in sorted(settings.model_fields_set):
        if name.startswith(("mainstage_", "service_tls_")) or name in ("workspace", "simulate"):
            value = getattr(settings, name)
            text = value.expanduser().absolute() if isinstance(value, Path) else value
            variables[f"BACKLINE_{name.upper()}"] = str(text)
    agent = {
        "Label": LABEL,
        "ProgramArguments": [sys.executable, "-P", "-m", "backline_mainstage"],
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": True,
        "LimitLoadToSessionType": "Aqua",
        # Otherwise macOS throttles its timers as a background job's.
        "ProcessType": "Interactive",
        "StandardErrorPath": str(LOG.expanduser()),
    }
    try:
        content = plistlib.dumps(agent)
    except ValueError:
        raise InvalidArgument("A setting holds a character that a LaunchAgent cannot.") from None
    write_own(path, content, mode=0o600)
    return token


def _installed_token(path: Path) -> str | None:
    if author_of(path) is not Author.BACKLINE:
        return None
    return str(plistlib.loads(content_of(path))["EnvironmentVariables"][TOKEN_VARIABLE])
