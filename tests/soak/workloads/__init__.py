"""What the suite asks of the server meanwhile."""
