"""The show service: jobs that cross the other backends."""

import backline_service
