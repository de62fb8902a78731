"""Getting started: a first file, a crontab carried over, and the entry that starts duebook each minute."""
