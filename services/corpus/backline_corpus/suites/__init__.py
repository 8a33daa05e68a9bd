"""Which conformance and ratchet suites reach a path, read from their source."""
