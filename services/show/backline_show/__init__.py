"""The show service: jobs that cross the other backends."""

import backline_service  # noqa: F401  (keeps moved names importable)
