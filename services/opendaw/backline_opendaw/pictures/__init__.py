"""A song as PNG pictures. Drawing blocks, so call it in a thread."""

from backline_opendaw.pictures.arrangement import arrangement
from backline_opendaw.pictures.piano_roll import piano_roll
