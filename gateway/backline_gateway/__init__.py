"""The gateway: MCP in, gRPC out."""
