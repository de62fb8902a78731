"""Programs that run as the child process of an action."""
