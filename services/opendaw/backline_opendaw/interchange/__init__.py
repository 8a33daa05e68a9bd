"""Projects in the formats of other programs."""
