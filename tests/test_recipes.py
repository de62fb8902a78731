"""Runs what docs/how-to/recipes.md shows, as it stands there."""

import json
import re
import shlex
import venv

import openpyxl
from support import ROOT, app_database, query

PAGE = (ROOT / "docs/how-to/recipes.md").read_text()
SALES = "CREATE TABLE sale AS SELECT '2026-03-03' AS day, 500 AS cents UNION ALL SELECT '2001-03-09', -7"


def block(heading, language="yaml"):
    return re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def program(project, name, text='echo "$0" "$@" >> out'):
    project.write(f"#!/bin/sh\n{text}\n", name).chmod(0o755)


def test_a_mailed_report(project, mailbox):
    project.write(block("A mailed report"))
    app_database(project.folder / "shop.db", SALES)
    project.run("2026-03-09T07:00Z", env={"SALES_MAIL": mailbox.url})
    [[attachment]] = [list(mail.iter_attachments()) for mail in mailbox.received]
    sheet = openpyxl.load_workbook(project.folder / "reports" / attachment.get_filename()).active
    assert list(sheet.values) == [("day", "cents"), ("2026-03-03", 500)]


def test_a_data_check(project, endpoint):
    project.write(block("A data check"))
    app_database(project.folder / "shop.db", SALES)
    project.run(env={"ALERT_URL": f"json://{endpoint.address}"}, status=1)
    assert "2001-03-09" in json.dumps(endpoint.messages)


def test_twelve_branches(project):
    project.write(block("Twelve branches"))
    for name in ("import", "bill", "total"):
        program(project, name)
    project.run("2026-03-10T02:00Z")
    done = project.read("out")
    assert (len(done), done[-1]) == (25, "./total") and {"./bill b01 19", "./bill b12 7"} < set(done)


def test_a_command_in_its_own_virtualenv(project):
    project.write(block("A Django command in its own virtualenv"))
    venv.create(project.folder / "shop/.venv")
    project.write(
        "import os, sys; print(sys.prefix, os.environ['DJANGO_SETTINGS_MODULE'], *sys.argv[1:])", "shop/manage.py"
    )
    project.duebook("start", "send-reminders", "--param", "customer=4711", "--now", "2026-03-10T09:00Z")
    assert project.message().endswith("shop/.venv shop.settings send_reminders --day=2026-03-10 --customer=4711")


def test_staging_beside_production(make_project):
    for name in ("staging", "production"):
        (project := make_project(name)).write(block("Staging beside production"))
        project.write(f"SHOP_DB={name}.db", ".env")
        shop = app_database(project.folder / f"{name}.db", SALES)
        project.run()
        assert query(shop, "SELECT cents FROM sale") == [(500,)]


def test_a_maintenance_window(project):
    project.write(block("A maintenance window").replace("2027-01", "2026-01"))
    program(project, "switch-prices")
    project.duebook("sync", "--now", "2026-01-05T21:00Z")
    project.duebook(*shlex.split(block("A maintenance window", "sh"))[1:], "--now", "2026-01-05T21:00Z")
    project.run("2026-01-05T22:59Z")
    assert project.statuses() == []
    project.run("2026-01-05T23:00Z")
    assert project.statuses() == ["OK"]
