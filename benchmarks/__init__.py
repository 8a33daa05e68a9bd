"""Benchmarks. Each module here that has a `run` function is one."""
