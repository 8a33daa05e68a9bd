"""What is installed on the Mac: the device profile and the LaunchAgent."""
