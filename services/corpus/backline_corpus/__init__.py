"""The design-law service."""
