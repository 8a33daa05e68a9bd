"""The MainStage service."""

import backline_service
