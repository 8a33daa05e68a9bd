"""A desk to practise on: OpenMixer's wire contract over a calculated signal flow."""
