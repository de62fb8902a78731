"""What changes the tables: sync, recovery, claims, runs and what operators ask for."""
