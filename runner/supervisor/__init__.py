"""The process that stands between a runner and its actions.

A runner starts one for each worker. It carries out one run at a time and never touches the database, so timeouts,
cancelling and output go on working while the runner is blocked, frozen or dead.
"""
