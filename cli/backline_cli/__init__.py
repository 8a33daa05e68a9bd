"""The `backline` command."""

import backline_service
