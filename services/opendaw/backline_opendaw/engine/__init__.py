"""The real openDAW engine, hosted in headless Chromium."""
