import json
from base64 import b64encode

import pytest
from endpoint import Endpoint
from postgres_server import free_port


def test_a_request_carries_expanded_values_as_data(project, endpoint):
    request = {
        "url": endpoint.url + "/close?at=${DUEBOOK_SCHEDULED_AT}",
        "headers": {"Authorization": "Bearer ${API_TOKEN}"},
        "json": {"note": "${NOTE}", "count": 3, "dry": False},
    }
    endpoint.reply = b"your token is abc-123-def"
    project.job({"http": request})
    project.run(env={"API_TOKEN": "abc-123-def", "NOTE": 'say "hi", €5'})
    [sent] = endpoint.requests
    assert (sent.method, sent.path) == ("POST", "/close?at=2026-03-10T00%3A00%3A00%2B00%3A00")
    assert (sent.headers["Authorization"], sent.headers["Content-Type"]) == ("Bearer abc-123-def", "application/json")
    assert json.loads(sent.body) == {"note": 'say "hi", €5', "count": 3, "dry": False}
    assert project.attempts("message, output") == [("200 OK", "your token is ***")]


@pytest.mark.parametrize(
    ("method", "status", "message"),
    [
        ("GET", 302, "200 OK"),
        ("POST", 302, "not followed"),
        ("PUT", 307, "not followed"),
        ("GET", 404, "404 Not Found"),
    ],
)
def test_statuses_and_redirects(project, endpoint, method, status, message):
    endpoint.routes["/old"] = status, {"Location": "/new"}
    project.job({"http": {"url": f"{endpoint.url}/old", "method": method}})
    project.run(status=int(message != "200 OK"))
    assert message in project.message()


def test_headers_do_not_follow_a_redirect_to_another_server(project, endpoint):
    with Endpoint() as other:
        endpoint.routes["/"] = 302, {"Location": other.url}
        project.job({"http": {"url": endpoint.url, "headers": {"X-Api-Key": "mine"}}})
        project.run()
        assert ["X-Api-Key" in each.requests[0].headers for each in (endpoint, other)] == [True, False]


def test_an_endless_response_is_cut(project, endpoint):
    endpoint.reply, endpoint.repeat = b"x" * 65536, 100_000
    project.job({"http": endpoint.url})
    project.run()
    assert project.attempts("output")[0].endswith("x\n[the rest of the response was not read]\n")


def test_a_silent_server_times_out_and_is_retried(project, endpoint):
    endpoint.open.clear()
    project.job({"http": endpoint.url, "timeout": "1s", "retries": 1, "retry_delay": "0s"})
    project.run(status=1)
    assert project.attempts() == ["TIMEOUT", "TIMEOUT"]


def test_errors_name_the_host_and_not_the_path(project):
    port = free_port()
    project.job({"http": f"http://127.0.0.1:{port}/private-path"})
    project.run(status=1)
    assert project.message() == f"http-1 failed: GET to 127.0.0.1:{port} failed: Connection refused"


def test_a_value_cannot_add_a_header(project, endpoint):
    project.job(
        {"http": {"url": endpoint.url, "headers": {"X-Note": "${PARAM_NOTE}"}}, "params": {"note": "a\r\nX-More: b"}}
    )
    assert "line break" in project.run(status=1)
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("login", "headers", "sent"),
    [
        ("", {}, None),
        ("", {"authorization": "Bearer mine"}, "Bearer mine"),
        ("me:${PW}@", {"Authorization": "Bearer mine"}, "Bearer mine"),
        ("me:${PW}@", {}, "Basic " + b64encode("me:5 €/kg".encode()).decode()),
    ],
)
def test_only_the_actions_own_login_is_sent_also_after_a_redirect(project, endpoint, login, headers, sent):
    project.write("default login someone password else", ".netrc")
    endpoint.routes["/"] = 302, {"Location": f"{endpoint.url}/new"}
    project.job({"http": {"url": f"http://{login}{endpoint.address}/", "headers": headers}})
    project.run(env={"HOME": str(project.folder), "PW": "5 €/kg"})
    received = [{name.lower(): value for name, value in each.headers.items()} for each in endpoint.requests]
    assert [each.get("authorization") for each in received] == [sent, sent]


def test_a_proxy_in_the_environment_is_used(project, endpoint):
    with Endpoint() as target:
        project.job({"http": f"{target.url}/page", "env": {"http_proxy": endpoint.url, "no_proxy": "", "NO_PROXY": ""}})
        project.run()
        assert (endpoint.paths, target.paths) == ([f"{target.url}/page"], [])


@pytest.mark.parametrize(
    ("kind", "encoding"),
    [
        ("text/plain; charset=ISO-8859-1", "latin-1"),
        ('application/json;Charset="utf-16"', "utf-16"),
        ("text/plain", "utf-8"),
        ("text/plain; charset=utf8mb4", "utf-8"),
    ],
)
def test_a_response_is_read_in_its_charset(project, endpoint, kind, encoding):
    endpoint.routes["/"], endpoint.reply = (200, {"Content-Type": kind}), "Größe".encode(encoding)
    project.job({"http": endpoint.url})
    project.run()
    assert project.attempts("output") == ["Größe"]


@pytest.mark.parametrize(("own", "sent"), [({}, "seen=new"), ({"Cookie": "a=1; seen=old"}, "a=1; seen=new")])
def test_a_cookie_that_a_redirect_sets_is_sent(project, endpoint, own, sent):
    endpoint.routes["/"] = 302, {"Location": "/inside", "Set-Cookie": "seen=new; Path=/"}
    project.job({"http": {"url": endpoint.url, "headers": own}})
    project.run()
    assert [each.headers.get("Cookie") for each in endpoint.requests] == [own.get("Cookie"), sent]


@pytest.mark.parametrize(
    ("location", "path"),
    [("/café".encode(), "/caf%C3%A9"), (b"/caf%C3%A9?a=b c", "/caf%C3%A9?a=b%20c"), (b"/caf\xe9", "/caf%E9")],
)
def test_a_location_keeps_its_bytes(project, endpoint, location, path):
    endpoint.routes["/"] = 302, {"Location": location.decode("latin-1")}
    project.job({"http": endpoint.url})
    project.run()
    assert endpoint.paths == ["/", path]


def test_a_redirect_loop_is_named(project, endpoint):
    endpoint.routes["/"] = 302, {"Location": "/"}
    project.job({"http": endpoint.url})
    assert "redirected more than 10 times" in project.run(status=1)
