"""Open Library and the Internet Archive on loopback, as far as their source and docs describe them."""

import hashlib
import json
import random
import re
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, repeat
from urllib.parse import parse_qsl, unquote, urlsplit

from olclassify import demo

HTML = b"<html><body>nginx</body></html>"
SILENT = "no reply at all"
KINDS = {"books": "edition", "works": "work", "authors": "author"}


class Drip(bytes):
    """A body that goes on at a byte a second: with the rest, and then with spaces for ever."""

    def __new__(cls, start=b"", rest=b""):
        body = super().__new__(cls, start)
        body.rest = rest
        return body


class Services:
    def __init__(self, folder, host="127.0.0.1"):
        self.folder = folder
        self.records, self.files, self.changes, self.requests = {}, {}, [], []
        self.times = []  # of the requests that were no redirect's second half
        self.scripts = {}  # (method, path) to a reply, or to a function of the body that may return one
        self.faults, self._rng = 0, random.Random(0)
        self.latest, self.revisions = None, {}
        self.is_lenient = False  # so that release 0.2.0 can write
        self.trouble = None  # a function of method and path that may return a reply
        self._server = ThreadingHTTPServer((host, 0), type("Handler", (_Handler,), {"services": self}))
        self._server.handle_error = lambda *_: None  # clients are killed on purpose
        self.url = f"http://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def stock(self, books):
        for *records, text in books:
            for record in records:
                self.records[record["key"]] = {"type": self.type_of(record["key"]), "revision": 1, **record}
            self.add_text(records[0]["ocaid"], text)
        return self

    @staticmethod
    def type_of(key):
        return {"key": f"/type/{KINDS[key.split('/')[1]]}"}

    def add_text(self, scan, text, name=None):
        self.files.setdefault(scan, {})[name or f"{scan}_djvu.txt"] = text if isinstance(text, bytes) else text.encode()

    def publish(self, date):
        for kind in ("editions", "works", "authors", "redirects"):
            rows = [record for record in self.records.values() if record["type"]["key"] == f"/type/{kind[:-1]}"]
            path = demo.write_dump(self.folder, kind, date, rows)
            self.files.setdefault(f"ol_dump_{date}", {})[path.name] = path.read_bytes()
        self.latest = date
        return self

    def save(self, record, at=None, by="person", comment=""):
        key, at = record["key"], at or datetime.now(UTC).replace(tzinfo=None).isoformat()
        revision = self.records.get(key, {}).get("revision", 0) + 1
        kept = {name: value for name, value in record.items() if value not in ([], None)}
        self.revisions[key, revision - 1] = self.records.get(key)
        self.records[key] = {"type": self.type_of(key), **kept, "revision": revision, "last_modified": {"value": at}}
        change = {"key": key, "revision": revision}
        entry = {"id": str(len(self.changes)), "kind": "edit-book", "timestamp": at, "comment": comment}
        self.changes.append({**entry, "author": {"key": f"/people/{by}"}, "changes": [change]})
        return change

    def edit(self, key, at=None, **fields):
        return self.save({**self.records.get(key, {}), "key": key, **fields}, at)

    def asked(self, prefix):
        return [path for _, path in self.requests if path.startswith(prefix)]

    def answer(self, method, path, query, headers, body):
        script = (self.trouble and self.trouble(method, path)) or self.scripts.get((method, path))
        if reply := script(body) if callable(script) else script:
            return reply
        if method != "GET":
            return self._write(path, headers, json.loads(body))
        parts = path.split("/", 3)
        if parts[1] == "data":
            return 302, HTML, {"Location": f"/download/ol_dump_{self.latest}/{parts[2].replace('latest', self.latest)}"}
        if parts[1] == "metadata":
            files = self.files.get(parts[2], {}).items()
            listed = [{"name": n, "size": str(len(data)), "md5": hashlib.md5(data).hexdigest()} for n, data in files]
            return 200, {"files": listed, "metadata": {}} if listed else {}
        if parts[1] == "download":
            return 302, HTML, {"Location": path.replace("/download/", "/node/")}
        if parts[1] == "node" and (data := self.files.get(parts[2], {}).get(parts[3])) is not None:
            start = re.search(r"\d+", headers.get("Range", ""))
            return (206, data[int(start[0]) :]) if start else (200, data)
        if path == "/api/get_many":
            return 200, {
                "status": "ok",
                "result": {k: self.records[k] for k in json.loads(query["keys"]) if k in self.records},
            }
        if path == "/advancedsearch.php":
            return 200, {"response": {"docs": [{"identifier": name} for name in self.files if "ol_dump" in name]}}
        if path == "/recentchanges.json" and "offset" in query and not self.is_lenient:  # it fails on any offset
            return 500, {"error": "internal_error"}
        if parts[1].startswith("recentchanges"):
            return 200, self._changes(path, query)
        record = self.records.get(path.removesuffix(".json"))
        if record and int(query.get("v", record["revision"])) != record["revision"]:
            record = self.revisions.get((record["key"], int(query["v"])))
        return (200, record) if record else (404, {"error": "notfound"})

    def _changes(self, path, query):
        parts = path.removesuffix(".json").split("/")[2:]
        found = [
            change
            for change in reversed(self.changes)
            if change["timestamp"].startswith("-".join(parts[:3]))
            and query.get("author") in (None, change["author"]["key"])
            and parts[3:] in ([], [change["kind"]])
            and query.get("bot") in (None, str(change["author"]["key"] == "/people/bot").lower())
        ]
        page = found[min(int(query.get("offset", 0)), 10_000) :][: min(int(query.get("limit", 100)), 1_000)]
        return [change for change in page if change["kind"] != "new-account"]  # dropped after the page is cut

    def _write(self, path, headers, sent):
        if path.startswith("/account/login"):
            good = (
                sent == {"access": "the-access", "secret": "the-secret"}
                and headers["Content-Type"] == "application/json"
            )
            return (
                (200, b"", {"Set-Cookie": "session=/people/bot%2Copen; Path=/"})
                if good
                else (400, {"error": "invalid_s3keys", "errorDisplayString": "Invalid keys"})
            )
        if "open" not in headers.get("Cookie", ""):
            return 403, b"Permission Denied."
        if '\\"--' in json.dumps(sent):
            return 403, HTML
        comment = sent.pop("_comment", "")
        if _content(sent) == _content(self.records.get(sent["key"], {})):
            return 200, {}
        return 200, self.save(sent, by="bot", comment=comment)


def _content(record):
    return {name: value for name, value in record.items() if name not in ("revision", "last_modified") and value}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        services, url = self.services, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        services.requests.append((self.command, unquote(url.path)))
        services.times += [time.monotonic()] * (not url.path.startswith("/node/"))
        services.agent, services.headers = self.headers["User-Agent"], self.headers
        fault = services._rng.choice([429, 503, "cut"]) if services._rng.random() < services.faults else None
        if fault in (429, 503):
            status, body, *headers = fault, HTML
        else:
            query = dict(parse_qsl(url.query))
            reply = services.answer(self.command, unquote(url.path), query, self.headers, sent)
            if reply == SILENT:
                return self.rfile.read()
            status, body, *headers = reply
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": 10**6 if isinstance(body, Drip) else len(body), **dict(*headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = fault == "cut"
        if self.command == "HEAD":
            return None
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
        for byte in chain(body.rest, repeat(ord(" "))) if isinstance(body, Drip) else ():
            time.sleep(1)
            self.wfile.write(bytes([byte]))
        return None

    do_HEAD = do_POST = do_PUT = do_GET
