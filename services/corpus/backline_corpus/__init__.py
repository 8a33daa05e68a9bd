"""The design-law service."""

import backline_service
