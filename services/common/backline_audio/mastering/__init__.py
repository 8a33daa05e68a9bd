"""Tone, limiting, and delivery of a file at a loudness target."""

from backline_audio.mastering.delivery import DEFAULT_CEILING_DBTP, DeliveredFile, deliver
