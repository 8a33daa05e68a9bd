#!/bin/sh
# Rewrite constraints.txt from what .venv holds. Run it after changing a dependency.
set -eu

{
    echo "# The versions that the tests pass on. scripts/pin_dependencies.sh writes this file."
    {
        # No local version suffix, so that the pin suits the CPU and the GPU builds of torch alike.
        .venv/bin/pip list --format=freeze --exclude-editable | sed 's/+.*//' | grep -viE '^(pip|setuptools|torch)=='
        echo "torch==2.13.0"
    } | sort -f
} >constraints.txt
