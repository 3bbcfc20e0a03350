from olclassify.similar.books import FLOOR
from tests.pipelines.test_nights import add_book
from tests.record_files import workbook

TABLE = "Title,Subjects\nThe fertile frond,Ferns\n,\nx,y,z\nSongs of the marsh,Birds\n"


def test_a_spreadsheet_is_enriched_and_nothing_is_replaced(trained, tmp_path):
    (tmp_path / "backlog.csv").write_text(TABLE)
    results = trained.json("classify", "backlog.csv", "--output", "out.csv")
    assert [result.get("best") or result["problem"] for result in results] == [
        "QK504-638",
        "it has more cells than the header",
        "QL671-699",
    ]
    assert "backlog.csv, line 4, is passed over" in trained.err
    assert "Columns used: Title, Subjects. Ignored: none." in trained.err
    assert "olclassify_class" in (tmp_path / "out.csv").read_text()
    for output in ("backlog.csv", "out.csv"):
        assert "never replaced" in trained.fails("classify", "backlog.csv", "--output", output)
    assert (tmp_path / "backlog.csv").read_text() == TABLE
    assert "same format" in trained.fails("classify", "backlog.csv", "--output", "out.xlsx")
    (tmp_path / "empty.csv").write_text("title\n")
    assert "holds no record" in trained.fails("classify", "empty.csv", "--output", "none.csv")
    assert not (tmp_path / "none.csv").exists()


def test_one_book_by_its_fields_its_key_its_work_or_its_isbn(trained, services):
    assert "QK Botany" in trained("classify", "--title", "Notes", "--subject", "Ferns")
    services.edit("/books/OL9M", isbn_10=["0439023483"])
    trained("run")
    services.requests.clear()
    found = trained.json("classify", "OL9M", "/works/OL9W", "978-0-439-02348-1")
    assert [(one["edition"], one["basis"], one["best"]) for one in found] == [("/books/OL9M", "book", "QK504-638")] * 3
    assert not services.requests
    add_book(services, 200, like=10)
    assert [(one["basis"], one["best"]) for one in trained.json("classify", "OL200M")] == [("book", "QL671-699")]
    assert "has no edition" in trained.fails("classify", "OL999M")
    assert "not among the stored" in trained.fails("classify", "9780439655484")


def test_chosen_books_come_first(trained, services, tmp_path):
    for n in range(200, 210):
        add_book(services, n, like=0)
    services.edit("/books/OL300M", title="A Guide to Ferns")
    (tmp_path / "chosen.csv").write_text("key,note\nhttps://openlibrary.org/books/OL207M/Ferns,a\nol300m,b\n")
    trained("run", "--editions", "chosen.csv", "--set", "max_books=1")
    assert {key for key in trained.predictions() if int(key[9:-1]) >= 200} == {"/books/OL207M", "/books/OL300M"}


def test_one_bad_file_does_not_stop_those_after_it(trained, tmp_path):
    (tmp_path / "cut.xlsx").write_bytes(workbook([["Title"], ["Ferns"]])[:-900])
    (tmp_path / "odd.csv").write_text("Heading\nFerns\n")
    (tmp_path / "good.csv").write_text("Title\nThe fertile frond\n")
    assert "The fertile frond" in trained("classify", "cut.xlsx", "odd.csv", "good.csv", code=1)
    assert (trained.err.count("olclassify: "), trained.err.count("--column title=")) == (2, 1)


def test_an_output_that_is_killed_leaves_nothing_behind(trained, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/big.csv").write_text("Title\n" + "The fertile frond\n" * 300_000)
    with trained.start("classify", "in/big.csv", "--output", "in/out.csv", "--json") as process:
        assert "fertile" in process.stdout.readline()
        process.kill()
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["big.csv"]


def test_the_summary_counts_the_records_that_had_a_class(trained, tmp_path):
    (tmp_path / "two.csv").write_text("Title,Call number\nA guide to the ferns,\nA Book of Birds,QL676 .B6\n")
    trained("classify", "two.csv")
    assert "2 records, of which 1 got an accepted class; 1 had a class already." in trained.err


def test_only_likely_class_numbers_are_printed(trained):
    arguments = "classify", "--title", "The fertile frond"
    (said,) = trained.json(*arguments)
    printed = [line.split()[1] for line in trained(*arguments).splitlines() if line.startswith("  Number")]
    assert len(printed) < len(said["numbers"])
    assert {number[:2] for number in printed} == {"QK"}


def test_no_book_is_recommended_for_a_privacy_policy(trained):
    policy = """
        Privacy policy. This page explains what information we collect when you visit our website, and how we use it.
        We keep your name, your address and a record of your orders for seven years, as the law requires. We do not
        sell personal information, and we share it only with the companies that deliver your order or take your
        payment. Our site uses cookies to remember your settings and to count visitors. You may ask us for a copy of
        your data, ask us to correct it, or withdraw your consent at any time. You have the right to complain to the
        supervisory authority in your country. We may change this policy, and will give notice of any change on this
        page. By using the service you agree to these terms, which are governed by the law of the state in which our
        company has its office. Any dispute will be settled by the courts of that state.
    """
    (said,) = trained.json("classify", "-", input=policy)
    assert any(book["score"] >= FLOOR and len(book["why"]["phrases"]) > 1 for book in said["similar"])
    assert not any(book["recommended"] for book in said["similar"])
