"""A proto as tools: what they are, their schemas, and their arguments and results as JSON."""
