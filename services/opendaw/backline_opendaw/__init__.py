"""The DAW worker: the openDAW engine in headless Chromium, behind the `daw_*` tools."""

import backline_service
