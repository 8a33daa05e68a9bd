"""OAuth 2.1 for hosted clients. The rack is its own issuer, and its owner gives consent."""
