"""Each tool of opendaw-mcp 1.16, the call that takes its place, and how its effect shows."""

from tests.migration.table import content, devices, exchange, project, tracks

FAMILIES = (
    *project.FAMILIES,
    *tracks.FAMILIES,
    *content.FAMILIES,
    *devices.FAMILIES,
    *exchange.FAMILIES,
)
