"""The mixing console service."""

import backline_service
