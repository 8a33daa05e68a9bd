"""What the tools do with a desk's rows, whichever driver serves them."""
