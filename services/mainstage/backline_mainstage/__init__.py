"""The MainStage service."""
