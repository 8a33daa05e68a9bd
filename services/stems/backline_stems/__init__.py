"""The stem separation service."""

import backline_service  # noqa: F401  (keeps moved names importable)
