"""Prints a personal link to the web page, which works until it is revoked. With no name, it lists who has one."""

import re
from argparse import ArgumentParser, Namespace

from ..clock import show
from ..control.inviting import invite, revoke
from ..errors import UsageError
from ..report.job_status import file_zone
from ..report.lookup import Invite, all_invites
from ..session import Session
from .console import complain
from .layout import print_json, print_table
from .options import add_json, session_of
from .web import HOST, PORT

EXAMPLE = "duebook invite accounts --read-only --url https://example.com/jobs/"
_OWN_URL = f"http://{HOST}:{PORT}/"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="it is put on what they do")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--read-only", action="store_true", help="they may look, and press no button")
    mode.add_argument("--only", nargs="+", default=[], metavar="JOB", help="they see all, and act only on these")
    mode.add_argument("--revoke", action="store_true", help="end their access")
    parser.add_argument("--url", help=f"where they reach the page; default: the file's `page`, or {_OWN_URL}")
    add_json(parser)


def execute(options: Namespace) -> int:
    if options.name is None and (options.revoke or options.read_only or options.only):
        raise UsageError("give a name; `duebook invite` alone lists them")
    if options.name is not None and options.json:
        raise UsageError("--json is for the list, so it takes no name")
    if options.url is not None and not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", options.url):
        raise UsageError("--url is the address of the page, such as https://example.com/jobs/, with no ? or #")
    with session_of(options) as session:
        if options.name is None:
            _list(session, options.json)
        elif options.revoke:
            print(f"The link of {revoke(session, options.name).name} no longer works.")
        else:
            invited = invite(session, options.name, options.read_only, options.only)
            if invited.replaces_a_link:
                complain(f"the earlier link of {options.name} no longer works")
            url = options.url or invited.page or _OWN_URL
            print(f"{url.rstrip('/')}/?token={invited.token}")
    return 0


def _list(session: Session, as_json: bool) -> None:
    invites, zone_name = all_invites(session), file_zone(session)
    if as_json:
        print_json([each._asdict() | {"timezone": zone_name} for each in invites])
    elif invites:
        rows = [[each.name, _access(each), show(each.invited_at, zone_name), each.invited_by] for each in invites]
        print_table(["NAME", "ACCESS", "INVITED", "BY"], rows)
    else:
        print("Nobody is invited. `duebook invite NAME` prints a personal link.")


def _access(invite: Invite) -> str:
    return "read-only" if invite.is_read_only else f"only {', '.join(invite.only_jobs)}" if invite.only_jobs else "full"
