"""Loudness and peak metering, limiting, and delivery of a file at a target."""

from backline_opendaw.mastering.delivery import DEFAULT_CEILING_DBTP, Delivery, deliver
from backline_opendaw.mastering.meter import Measurement, Meter, measure
from backline_opendaw.mastering.progress import Progress

__all__ = [
    "DEFAULT_CEILING_DBTP",
    "Delivery",
    "Measurement",
    "Meter",
    "Progress",
    "deliver",
    "measure",
]
