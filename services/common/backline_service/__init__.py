"""What the rack's processes share: serving, contracts, errors, jobs, the workspace, audio files."""
