"""What the rack's processes share: serving, contracts, errors, jobs and the workspace."""

from backline_service import redirects

redirects.install()
