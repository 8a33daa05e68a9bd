"""Musicianship: generators, transforms and theory. Only `in_song` knows of projects."""
