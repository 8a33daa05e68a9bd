"""The tools of a soundcheck: whole channels, set-up, listening and snapshots."""
