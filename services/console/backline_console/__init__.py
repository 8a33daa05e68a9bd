"""The mixing console service."""
