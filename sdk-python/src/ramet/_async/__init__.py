"""The asynchronous client, from which generate_sync.py derives the blocking one."""
