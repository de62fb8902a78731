import json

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
