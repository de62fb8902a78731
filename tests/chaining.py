"""Jobs for tests of chains. Each notes its date in `out`, and fails where a file says so."""

import json

NOTE = 'echo "$DUEBOOK_JOB $DUEBOOK_BUSINESS_DATE" >> out'
STEP = [{"run": f'test ! -e "broken-$DUEBOOK_JOB-$DUEBOOK_BUSINESS_DATE"; {NOTE}'}]
DAILY = {"cron": "0 2 * * *"}


def write(project, top=None, **jobs):
    project.write(json.dumps({**(top or {}), "jobs": {name: {"actions": STEP, **keys} for name, keys in jobs.items()}}))


def days(project, *times):
    for each in times:
        project.run(f"2026-{each}Z", status=None)
