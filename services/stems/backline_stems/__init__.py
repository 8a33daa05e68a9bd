"""The stem separation service."""

import backline_service
