"""The blocking client. Only runtime.py is written here; the rest is generated from _async."""
