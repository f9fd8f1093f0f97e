"""What the suite does to the server."""
