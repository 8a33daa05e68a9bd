"""The gateway: MCP in, gRPC out."""

import backline_service  # noqa: F401  (keeps moved names importable)
