"""`backline connect stage`: the QR code that signs a phone in to the stage page."""

import io
from urllib.parse import urlsplit

import segno

from backline_cli.options import Options
from backline_cli.sign_in import sign_in_link
from backline_service.addresses import is_local

ONLY_HERE = (
    "Only this computer can open that address. For a phone, start the rack with --host 0.0.0.0 "
    "and BACKLINE_PUBLIC_URL=http://THIS-COMPUTER:8750, and run this again."
)


def stage_invitation(options: Options) -> tuple[str, str]:
    """The code with its advice, and the link that it holds."""
    link, picture = sign_in_link(options, "stage"), io.StringIO()
    segno.make(link, micro=False).terminal(picture, compact=True)
    lines = [
        # White on black whatever the terminal's colours, which keeps the code dark on light.
        *(f"\x1b[97;40m{row}\x1b[0m" for row in picture.getvalue().splitlines()),
        "Scan this. It signs one browser in, to run the show and nothing else.",
    ]
    address = urlsplit(link)
    if is_local(address.netloc if address.port else f"{address.netloc}:80"):
        lines.append(ONLY_HERE)
    return "\n".join(lines), link
