"""The stem separation service."""
