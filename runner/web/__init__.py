"""`duebook web`: a view on the tables, built on the same code as the commands. Scheduling never depends on it."""
