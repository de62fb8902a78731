"""Telling people and monitors: notifications, pings and the heartbeat."""
