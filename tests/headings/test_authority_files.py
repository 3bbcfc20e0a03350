"""The Library's downloads, model-written in the layout of real excerpts."""

import gzip

import pytest

from olclassify.headings.authority_files import read_authority
from olclassify.headings.unattended import choose_unattended
from tests.export.test_subjects import FERNS, added
from tests.program import AUTHORITY
from tests.services import HTML, Services

LCSH = "http://id.loc.gov/authorities/subjects/"
PREFIXES = {
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "skosxl": "http://www.w3.org/2008/05/skos-xl#",
    "mads": "http://www.loc.gov/mads/rdf/v1#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "lcsh": LCSH,
}
SKOS = """
lcsh:sh85061212 skos:prefLabel "History"@en

lcsh:sh99005024 skos:prefLabel "History"@en

lcsh:sh99005292 skos:prefLabel "Safety measures"@en

lcsh:sh2002000001 skos:prefLabel "Safety measures--Standards"@en

lcsh:sh99001292 skos:prefLabel "Amateurs' manuals"@en
lcsh:sh99001292 skos:note "Use as a form subdivision under technical topics."@en

lcsh:sh85000001 skos:prefLabel "Ladders--Safety measures"@en

lcsh:sh85000002 skos:prefLabel "Ladders"@en
lcsh:sh85000002 skos:broader lcsh:sh85061212
lcsh:sh85061212 skos:prefLabel "Wrongly repeated"@en

lcsh:sh2006005259 skos:prefLabel "Video games industry"@en

lcsh:sh2008007279 skosxl:literalForm "Computer games industry"@en
lcsh:sh2008007279 skos:changeNote "It is covered by the subject heading {Video games industry} (DLC)sh2006005259"@en

lcsh:sh85000003 skosxl:literalForm "Steps"@en
lcsh:sh85000003 rdfs:seeAlso lcsh:sh85000002

lcsh:sh95003393 skos:prefLabel "Guam--History"@en

lcsh:sh85000004 skos:prefLabel "Ladders--Guam"@en

lcsh:sh91004695 skos:prefLabel "Yellowstone National Park"@en

lcsh:sh85000005 skos:prefLabel "Work and family"@en

lcsh:sh85085029 skos:prefLabel "Great Karoo"@en
"""
MADS = """
lcsh:sh85061212 rdf:type mads:Topic
lcsh:sh85061212 mads:authoritativeLabel "History"@en

lcsh:sh99005024 mads:authoritativeLabel "History"@en
lcsh:sh99005024 mads:isMemberOfMADSCollection lcsh:collection_Subdivisions

lcsh:sh99005292 mads:authoritativeLabel "Safety measures"@en
lcsh:sh99005292 mads:isMemberOfMADSCollection lcsh:collection_Subdivisions

lcsh:sh99001292 rdf:type mads:GenreForm
lcsh:sh99001292 mads:authoritativeLabel "Amateurs' manuals"@en
lcsh:sh99001292 mads:isMemberOfMADSCollection lcsh:collection_Subdivisions

lcsh:sh85000002 rdf:type mads:Topic
lcsh:sh85000002 mads:authoritativeLabel "Ladders"@en
lcsh:sh85000002 mads:hasVariant _:b1
_:b1 mads:variantLabel "Stepladders"@en
lcsh:sh85061212 mads:authoritativeLabel "Wrongly repeated"@en

lcsh:sh2006005259 mads:authoritativeLabel "Video games industry"@en

lcsh:sh2008007279 mads:variantLabel "Computer games industry"@en
lcsh:sh2008007279 mads:deletionNote "It is covered by {Video games industry} (DLC)sh2006005259"@en

lcsh:sh85000003 rdf:type mads:DeprecatedAuthority
lcsh:sh85000003 mads:variantLabel "Steps"@en
lcsh:sh85000003 mads:useInstead lcsh:sh85000002

lcsh:sh95003393 rdf:type mads:ComplexSubject
lcsh:sh95003393 mads:authoritativeLabel "Guam--History"@en
_:b1 rdf:type mads:Geographic
_:b1 mads:authoritativeLabel "Guam"@en

lcsh:sh91004695 rdf:type mads:Geographic
lcsh:sh91004695 mads:authoritativeLabel "Yellowstone National Park"

lcsh:sh85000005 rdf:type mads:Topic
lcsh:sh85000005 mads:authoritativeLabel "Work and family"@en

lcsh:sh85085029 rdf:type mads:Geographic
lcsh:sh85085029 mads:authoritativeLabel "Great Karoo"@en
"""


def read(tmp_path, records):
    def term(short):
        prefix, _, name = short.partition(":")
        return f"<{PREFIXES[prefix]}{name}>" if prefix in PREFIXES else short

    lines = []
    for record in records.strip().split("\n\n"):
        path = f"/authorities/subjects/{record.split()[0].partition(':')[2]}"
        triples = (" ".join(map(term, line.split(" ", 2))) + " ." for line in record.split("\n"))
        lines += [f"# BEGIN {path}", *triples, f"# END {path}", ""]
    (tmp_path / "list.nt").write_text("\n".join(lines))
    return read_authority(tmp_path / "list.nt")


@pytest.fixture(params=[SKOS, MADS], ids=["skos", "mads"])
def authority(request, tmp_path):
    return read(tmp_path, request.param)


@pytest.mark.parametrize("subdivision", ["Safety measures", "Amateurs' manuals"])
def test_a_subdivision_goes_out_only_beside_a_heading(authority, subdivision):
    assert choose_unattended([subdivision], authority, 0, 3) == []
    assert choose_unattended([subdivision, "Ladders"], authority, 0, 3) == ["Ladders", subdivision]


def test_a_heading_has_its_own_id_and_not_its_subdivisions(authority):
    assert authority.find("History").uri == f"{LCSH}sh85061212"
    assert authority.find("Safety measures").uri is None


def test_a_label_is_taken_only_from_its_own_record(authority):
    assert not authority.find("Wrongly repeated")


def test_a_cancelled_heading_leads_to_its_successor(authority):
    assert authority.current(["Steps", "Computer games industry"]) == ["Ladders", "Video games industry"]


def test_places_and_topics_are_filed_as_such(authority):
    headings = ["Guam", "Yellowstone National Park", "Work and family"]
    assert [authority.find(heading).field for heading in headings] == ["subject_places", "subject_places", "subjects"]


def test_a_heading_waits_for_review_unless_its_field_is_sure(tmp_path):
    assert choose_unattended(["Great Karoo"], read(tmp_path, SKOS), 0, 3) == []
    assert choose_unattended(["Great Karoo"], read(tmp_path, MADS), 0, 3) == ["Great Karoo"]


def test_the_variants_of_the_mads_file_are_read(tmp_path):
    assert read(tmp_path, MADS).current(["Stepladders"]) == ["Ladders"]


def test_the_download_follows_a_redirect_to_another_host_with_no_credentials(trained, services, tmp_path):
    bucket = Services(tmp_path / "bucket", "127.0.0.2")
    bucket.scripts["GET", "/list.nt.gz"] = 200, gzip.compress(AUTHORITY.read_bytes())
    services.scripts["GET", "/list"] = 303, HTML, {"Location": f"{bucket.url}/list.nt.gz", "Set-Cookie": "a=b"}
    trained.settings["authority"] = services.url.replace("//", "//user:password@") + "/list"
    trained("authority")
    bucket.close()
    assert (bucket.headers["Authorization"], bucket.headers["Cookie"]) == (None, None)
    assert FERNS in added(trained)


def test_a_failed_download_says_how_to_do_without(program, services):
    services.scripts["GET", "/list"] = 403, HTML
    program.settings["authority"] = f"{services.url}/list"
    line = program.fails("authority")
    assert all(part in line for part in ("403", f"{services.url}/list", "OLCLASSIFY_AUTHORITY"))
