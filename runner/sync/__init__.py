"""Brings the tables in line with the file, and with edits made in SQL."""
