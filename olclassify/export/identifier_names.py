"""The names under which another site's id may be added to an edition."""

from difflib import get_close_matches

from olclassify.errors import InputError

# From Open Library's config/edition/identifiers.yml. An id of any other name would be saved, and never shown.
_SHOWN = """
    abaa abwa_bibliographic_number alibris_id amazon annas_archive bayerische_staatsbibliothek bcid better_world_books
    bhl bibsys bookbrainz bookmooch booksforyou bookwire boston_public_library british_library choosebooks
    cornell_university_library dc_books digital_library_pomerania discovereads dnb doi etsc fennica folio freebase
    goodreads google grand_comics_database harvard hathi_trust ilmiolibro inducks infosoup isfdb issn istc librarything
    libris lulu magcloud musicbrainz nbuv nla opac_sbn open_alex open_textbook_library overdrive paperback_swap
    publishamerica scribd shelfari smashwords_book_download storygraph ulrls wikidata yakaboo
""".split()
# Each of these makes an edition readable online, which a shared ISBN does not prove.
_PROVIDERS = "cita_press librivox openstax project_gutenberg project_runeberg standard_ebooks wikisource".split()
_FIELDS = "isbn_10 isbn_13 lccn ocaid oclc_numbers".split()


def check_name(name: str) -> None:
    """Raise an error that says why, unless ids of this name may be added by ISBN."""
    if name in _PROVIDERS:
        raise InputError(f"A {name} id makes an edition readable online, so it is never added by ISBN")
    if name in _FIELDS:
        raise InputError(f"Open Library keeps {name} in a field of its own, and not among an edition's identifiers")
    if name not in _SHOWN:
        close = get_close_matches(name.lower(), _SHOWN, 1)
        hint = f"did you mean {close[0]}?" if close else f"the names are {', '.join(_SHOWN)}"
        raise InputError(f"'{name[:40]}' is no identifier that can be added; {hint}")
