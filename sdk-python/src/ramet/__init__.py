"""Client for Ramet: self-hosted microVM sandboxes that fork."""
