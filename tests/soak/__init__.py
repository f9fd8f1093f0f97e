"""The seeded chaos suite. docs/soak.md explains it."""
