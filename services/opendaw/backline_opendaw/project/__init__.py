"""Projects: their form on disk, their copy in the engine, and edits that join the two."""
