"""What the tests and benchmarks of every service share."""
