"""Questions about a song that change nothing: is it sound, and what has changed."""
