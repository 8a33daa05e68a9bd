"""Many rows at once: reading them, imagining changes to them, and writing those in a safe order."""
