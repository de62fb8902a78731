"""Apprise, kept quiet: its log messages quote URLs, and those are secrets."""

import logging

import apprise

logging.getLogger("apprise").disabled = True

NOT_DELIVERED = "the service did not accept it, or could not be reached"


def notifier_for(url: str) -> apprise.Apprise | None:
    notifier = apprise.Apprise(asset=apprise.AppriseAsset(app_id="duebook", app_desc="duebook", async_mode=False))
    return notifier if notifier.add(url) else None
