"""The driver for a Behringer X32 or Midas M32, over OSC."""
