"""What a write would do to ears and speakers, and what else it would do."""
