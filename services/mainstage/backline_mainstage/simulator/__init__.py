"""A stand-in for MainStage that runs the real device profile."""
