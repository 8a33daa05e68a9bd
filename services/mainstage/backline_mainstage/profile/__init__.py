"""The Lua device profile that runs inside MainStage."""
