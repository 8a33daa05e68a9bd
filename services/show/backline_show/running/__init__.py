"""The show as it runs: playback, timed parts, the foot switch, and what the stage is shown."""
