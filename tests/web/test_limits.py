"""What a public port brings."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.documents import nested_forms
from tests.web.conftest import Server
from tests.web.test_api import FERNS


@pytest.fixture
def own_server(trained):
    trained.settings["texts_per_minute"] = 30
    server = Server(trained)
    yield server
    server.stop()


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    connection.sendall(sent)
    return connection


def test_a_file_that_takes_gigabytes_is_refused_while_pages_answer(server):
    with ThreadPoolExecutor() as pool:
        upload, pages = pool.submit(server.post, "/api/classify-file", data=nested_forms()), []
        while not upload.done():
            pages.append(server.get("/books/OL9M").status_code)
    assert (upload.result().status_code, set(pages)) == (413, {200})
    assert len(pages) > 3, "they did not wait for the upload"


def test_unfinished_uploads_and_idle_connections_are_bounded(own_server):
    unfinished = b"POST /api/classify-file HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n\r\n" + FERNS.encode()
    idle = [connect(own_server), connect(own_server, b"GET / HTTP/1.1\r\nHos")]
    uploads = [connect(own_server, unfinished) for _ in range(17)]
    assert own_server.get("/books/OL9M").status_code == 200
    assert sorted(upload.recv(12)[-3:] for upload in uploads) == [b"408"] * 16 + [b"503"]
    assert [connection.recv(1) for connection in idle] == [b"", b""]


def test_annif_on_loopback_loses_no_suggestion_but_a_proxys_clients_are_limited(own_server):
    def statuses(**headers):
        return {
            own_server.post("/v1/projects/lcc/suggest", data={"text": FERNS}, headers=headers).status_code
            for _ in range(60)
        }

    assert statuses() == {200}
    assert statuses(**{"X-Forwarded-For": "127.0.0.2"}) == {200, 429}


def test_status_shows_a_cause_only_with_the_token_and_never_a_password(trained, own_server):
    trained.settings["openlibrary_url"] = "http://ann:hunter2@127.0.0.1:9"
    assert "hunter2" not in trained.fails("run")
    token = {"Authorization": f"Bearer {(trained.home / 'review-token').read_text().strip()}"}
    public, private = (own_server.get("/status", headers=headers).text for headers in ({}, token))
    assert ("127.0.0.1:9" in public, "failed" in public, "127.0.0.1:9" in private) == (False, True, True)
    trained.settings["database"] = "mysql://ann:hun@ter2@127.0.0.1:9/books"
    assert "ter2" not in trained.fails("status")


def test_a_bad_file_of_the_operators_is_not_named_to_visitors(trained, tmp_path):
    (rules := tmp_path / "rules.csv").write_text("heading,replacement\n")
    trained.settings["heading_rules"] = rules
    server = Server(trained)
    rules.unlink()
    reply = server.get("/books/OL9M")
    assert (reply.status_code, "rules.csv" in reply.text, "rules.csv" in server.stop()) == (503, False, True)
