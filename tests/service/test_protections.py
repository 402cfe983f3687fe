import socket
from unittest.mock import MagicMock

import httpx
import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse

from nre.errors import NreError
from nre.service import app as app_module
from nre.service.access import Access, Refusal
from nre.service.app import make_app
from nre.service.server import Server

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def client():
    app = make_app("test", Access(token="sesame", allowed_hosts=("Rules.example",)), max_body=100)

    @app.post("/echo")
    async def echo(request: Request):
        return {"size": len(await request.body())}

    @app.get("/fail")
    def fail(text: str, known: bool = False):
        raise (NreError if known else ValueError)(text)

    app.get("/health")(lambda: "ok")
    app.get("/page")(lambda: HTMLResponse("", headers={"Content-Security-Policy": "default-src 'self'"}))
    with (
        Server(app).in_background() as url,
        httpx.Client(base_url=url, headers=TOKEN, trust_env=False) as own,
    ):
        yield own


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "rules.example", "Origin": "https://rules.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Authorization": "Bearer sesam"}, 401),
        ({"Authorization": ""}, 401),
    ],
)
def test_the_caller_is_checked(client, headers, status):
    assert client.post("/echo", headers=headers).status_code == status


def test_only_health_needs_no_token(client):
    statuses = [
        client.get(x, headers={"Authorization": ""}).status_code for x in ("/health", "/openapi.json")
    ]
    assert statuses == [200, 401]


def test_an_open_address_needs_a_token_and_then_goes_by_any_name_unless_told():
    for host in ("0.0.0.0", "::", "", "rules.example"):
        with pytest.raises(NreError, match="needs a token"):
            Access(host)
    Access("0.0.0.0", "sesame").check_caller("any.example", None)
    with pytest.raises(Refusal):
        Access("0.0.0.0", "sesame", ("rules.example",)).check_caller("any.example", None)


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(client):
    assert client.post("/echo", content=iter([b"x" * 50] * 2)).json() == {"size": 100}
    assert client.post("/echo", content=b"x" * 101).status_code == 413
    assert client.post("/echo", content=iter([b"x" * 50] * 3)).status_code == 413


def test_the_body_arrives_when_a_client_offers_http2_as_java_does(client):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    for _ in range(2):
        assert client.post("/echo", content=b"body", headers=offer).json() == {"size": 4}


@pytest.mark.parametrize(("length", "status"), [(10**9, b"413"), (50, b"408")])
def test_a_body_that_never_comes_is_not_waited_for(client, monkeypatch, length, status):
    monkeypatch.setattr(app_module, "BODY_SECONDS", 0.05)
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=20) as raw:
        head = f"POST /health HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        raw.sendall(head.encode())
        assert raw.recv(100).split()[1] == status


def test_errors_are_json_and_the_log_holds_no_text(client, caplog):
    secret = "Quentin"
    known = client.get("/fail", params={"text": secret, "known": True})
    assert (known.status_code, known.json()) == (422, {"error": secret})
    assert client.get("/fail").json() == {"error": "query.text: Field required."}
    assert client.get("/fail", params={"text": secret}).status_code == 500
    assert "ValueError" in caplog.text and secret not in caplog.text


def test_nothing_reaches_the_hosts_telemetry(client, monkeypatch):
    provider = MagicMock()
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    assert client.get("/fail", params={"text": "Quentin"}).status_code == 500
    assert not provider.mock_calls


def test_no_page_may_load_anything_unless_its_route_says_so(client):
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]
    assert client.get("/health").headers["content-security-policy"].startswith("default-src 'none'")
    assert client.get("/page").headers["content-security-policy"] == "default-src 'self'"


def test_a_port_in_use_is_a_clear_error(client):
    with pytest.raises(NreError, match="another --port"):
        Server(make_app("test"), port=client.base_url.port)
