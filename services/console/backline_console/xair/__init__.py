"""The driver for a Behringer X Air or Midas MR, over OSC."""
