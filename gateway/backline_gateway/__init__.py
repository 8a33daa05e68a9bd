"""The gateway: MCP in, gRPC out."""

import backline_service
