"""Apprise, kept quiet: its log messages quote URLs, and those are secrets."""

import logging

import apprise

logging.getLogger("apprise").disabled = True


def notifier_for(url: str) -> apprise.Apprise | None:
    notifier = apprise.Apprise(asset=apprise.AppriseAsset(app_id="duebook", app_desc="duebook", async_mode=False))
    return notifier if notifier.add(url) else None


def send_notification(url: str, title: str, body: str, is_good_news: bool) -> str | None:
    """Returns why it was not delivered, or None."""
    notifier = notifier_for(url)
    if notifier is None:
        return "Apprise does not know this URL"
    kind = apprise.NotifyType.SUCCESS if is_good_news else apprise.NotifyType.FAILURE
    # Declared as text, so that services which speak HTML get a job's output escaped.
    delivered = notifier.notify(title=title, body=body, notify_type=kind, body_format=apprise.NotifyFormat.TEXT)
    return None if delivered else "the service did not accept it, or could not be reached"
