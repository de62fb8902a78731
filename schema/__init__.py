"""The JSON Schema of the jobs file, shipped as package data."""
