"""The setlist file: what it holds, reading it, and editing it in place."""
