"""MainStage's .concert folders, read offline."""
