import json

import pytest

from tests.documents import epub, pdf
from tests.web.conftest import Server

FERNS = "The spore cases of this fern ripen under each fertile frond, and the rootstock creeps in the shade."


def test_a_book_and_its_neighbours(server):
    book = server.get("/api/books/OL10M").json()
    assert (book["classes"], book["prediction"]["accepted"]) == ([], "QK504-638")
    stored = server.get("/api/books/OL10M/similar", headers={"Origin": "https://example.org"})
    assert stored.headers["Access-Control-Allow-Origin"] == "*"
    assert stored.json()["similar"][:3] == server.get("/api/books/OL10M/similar?limit=3").json()["similar"]
    assert "Ferns" in stored.json()["similar"][0]["why"]["subjects"]


def test_search_by_the_starts_of_words_in_any_case(server):
    def titles(query):
        return [book["title"] for book in server.get("/api/search", params={"q": query}).json()["books"]]

    assert titles("LIMEST férns") == titles("author 1 hills") == ["Ferns of the Limestone Hills"]
    assert titles("pocket guide") == titles("%") == titles("'; DROP TABLE words --") == []


@pytest.mark.parametrize("data", [FERNS.encode("utf-16"), pdf(FERNS), epub(FERNS)], ids=["text", "pdf", "epub"])
def test_a_file_is_classified(server, data):
    assert server.post("/api/classify-file", data=data).json()["subclasses"][0]["code"] == "QK"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/books/OL999M", 404),
        ("/similar/OL999M.json", 404),
        ("/api/books/junk", 400),
        ("/api/books/OL1M/similar?limit=0", 400),
        ("/v1/projects/none", 404),
    ],
)
def test_errors_are_problems(server, path, status):
    reply = server.get(path)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")


@pytest.mark.parametrize(
    "path",
    [
        "/shelves/QK?source=predicted",
        "/shelves/QK",
        "/search?q=<b>fronds",
        "/books/OL9M",
        "/books/OL1M",
        "/authors/OL2A",
    ],
)
def test_pages_show_markup_as_text(server, path):
    page = server.get(path).text
    assert "&lt;b&gt;Fronds" in page
    assert not any(markup in page for markup in ("<img src=x", "<b>Fronds", "<b>fronds"))


@pytest.mark.parametrize("path", ["/", "/books/OL9M", "/status", "/report", "/docs"])
def test_pages_load_no_script_from_elsewhere(server, path):
    reply = server.get(path)
    assert reply.status_code == 200
    assert '<script src="http' not in reply.text
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_annifs_calls(server):
    assert [project["project_id"] for project in server.get("/v1/projects").json()["projects"]] == ["lcc", "subjects"]
    (best,) = server.post("/v1/projects/lcc/suggest", data={"text": FERNS * 20_000, "limit": 1}).json()["results"]
    assert (best["notation"], best["label"]) == ("QK", "Botany")
    assert f"<{best['uri']}>\tBotany\tQK\n" in server.get("/v1/vocabs/lcc.tsv").text
    documents = [{"text": FERNS, "document_id": "a"}, {"text": ""}]
    first, second = server.post(
        "/v1/projects/subjects/suggest-batch?threshold=0.5", json={"documents": documents}
    ).json()
    assert (first["document_id"], {result["label"] for result in first["results"]}) == ("a", {"Ferns", "Botany"})
    assert second == {"results": [], "document_id": None}
    assert server.post("/v1/projects/lcc/suggest-batch", json={"documents": documents * 17}).status_code == 400


def test_review_needs_the_token_and_this_site(server):
    token = server.program.home / "review-token"
    good = {"Authorization": f"Bearer {token.read_text().strip()}"}
    assert token.stat().st_mode & 0o777 == 0o600
    assert server.get("/review/queue", headers=good).status_code == 200
    assert server.post("/review/decisions", json={"id": "x"}, headers={"Authorization": "Bearer x"}).status_code == 401
    assert server.get("/review/queue", headers=good | {"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_limits_privacy_and_a_new_model_with_no_restart(trained):
    trained.settings["texts_per_minute"] = 4
    server = Server(trained)
    try:
        text = {"text": f"{FERNS} Xyzzyplugh."}
        assert server.post("/api/classify", json=text).json()["model"].startswith("ensemble")
        assert server.post("/api/classify-file", data=iter([b"x" * 1_000_000] * 21)).status_code == 413
        trained("run", "--model", "linear")
        assert server.post("/api/classify", json=text).json()["model"].startswith("linear")
        assert 429 in [server.post("/api/classify", json=text).status_code for _ in range(9)]
        assert server.get("/health").status_code == 200
    finally:
        logged = server.stop()
    kept = b"".join(path.read_bytes() for path in trained.home.rglob("*") if path.is_file())
    assert b"xyzzyplugh" not in (kept + logged.encode()).lower()


def test_no_word_that_we_choose_to_show_is_blocked(trained, tmp_path):
    trained("run", "--discover")
    paths = ["/api/books/OL9M", "/similar/OL9M.json", "/api/books/OL9M/similar?limit=5", "/api/map"]

    def chosen(value, name=""):
        if isinstance(value, dict):
            return [word for name, inner in value.items() for word in chosen(inner, name)]
        if isinstance(value, list) and name in ("evidence", "phrases", "keywords", "shared"):
            return " ".join(value).split()
        return [word for inner in value for word in chosen(inner)] if isinstance(value, list) else []

    def shown():
        server = Server(trained)
        try:
            return [set(chosen(server.get(path).json())) for path in [*paths, "/api/books/OL9M/passages/0"]]
        finally:
            server.stop()

    blocked = {min(words) for words in shown()}
    (tmp_path / "blocked.txt").write_text("\n".join(blocked).upper())
    trained.settings["blocked_words"] = tmp_path / "blocked.txt"
    assert all(words and not words & blocked for words in shown())
    trained("run")
    lists = [json.loads(path.read_text()) for path in (trained.home / "site").rglob("*.json")]
    assert not blocked & set(chosen(lists))
