"""All SQL, written once, over a thin adapter each for SQLite and PostgreSQL.

It hands out typed records and offers named writes, so no other package knows a column.
"""
