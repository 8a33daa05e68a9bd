"""The gates that keep a program written against a release working."""
