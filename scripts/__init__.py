"""Programs that install, generate and check the project."""
