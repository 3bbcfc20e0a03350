"""The n-gram tables with their indexes, in bytes for each byte of text, after a run of the forests."""

from benchmarks.bench import Bench, Home
from benchmarks.timing import print_table

_TABLES = ("ngrams", "top_ngrams", "features")


def run(bench: Bench) -> None:
    sqlite = bench.trained("forest")
    ((text,),) = sqlite.sql("SELECT SUM(size) FROM scans")
    pages = dict(sqlite.sql("SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"))
    sizes = {"SQLite": [pages[table] for table in _TABLES]}
    with bench.mariadb() as server:
        url = server.new_database()
        home = Home(bench.work / "forest-mariadb", bench.folder, (*sqlite.settings, f"database={url}")).clear()
        cost, database = home.first_run(), url.rpartition("/")[2]
        for table in _TABLES:
            server.execute(f"ANALYZE TABLE {database}.{table}")
        query = "SELECT table_name, data_length + index_length FROM information_schema.tables WHERE table_schema ="
        sizes["MariaDB"] = list(map(dict(server.execute(f"{query} '{database}'")).get, _TABLES))
        same = home.outcome() == sqlite.outcome()
    print_table(["Database", *_TABLES, "All"], [[db, *(n / text for n in [*ns, sum(ns)])] for db, ns in sizes.items()])
    print(f"On MariaDB the run took {cost.seconds:.0f} s, and gave {'the same' if same else 'OTHER'} predictions.\n")
