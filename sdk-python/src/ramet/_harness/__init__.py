"""What the adapters for Inspect AI and Harbor share. It imports neither."""
