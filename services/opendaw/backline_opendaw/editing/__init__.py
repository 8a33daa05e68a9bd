"""What the tools do to a song. Every change is made through an `Edit`."""
