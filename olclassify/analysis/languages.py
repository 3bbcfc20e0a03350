"""The languages that texts are read in. Each is named by its MARC code."""

from typing import NamedTuple

ENGLISH = "eng"
NO_LANGUAGE = "zxx"  # as MARC and the identifier both call noise


class Language(NamedTuple):
    iso_code: str  # as the identifier gives it
    name: str


# Each has a Snowball stemmer and a list of stop words.
STEMMED = {
    "ara": Language("ar", "Arabic"),
    "dan": Language("da", "Danish"),
    "dut": Language("nl", "Dutch"),
    "eng": Language("en", "English"),
    "fin": Language("fi", "Finnish"),
    "fre": Language("fr", "French"),
    "ger": Language("de", "German"),
    "hun": Language("hu", "Hungarian"),
    "ita": Language("it", "Italian"),
    "nor": Language("no", "Norwegian"),
    "por": Language("pt", "Portuguese"),
    "rum": Language("ro", "Romanian"),
    "rus": Language("ru", "Russian"),
    "spa": Language("es", "Spanish"),
    "swe": Language("sv", "Swedish"),
}
# The words of these are taken as they stand.
_OTHERS = """
    afr af Afrikaans; baq eu Basque; ben bn Bengali; bul bg Bulgarian; cat ca Catalan; chi zh Chinese; cze cs Czech;
    epo eo Esperanto; est et Estonian; gle ga Irish; glg gl Galician; grc grc Greek; gre el Greek; heb he Hebrew;
    hin hi Hindi; hrv hr Croatian; ice is Icelandic; ind id Indonesian; jpn ja Japanese; kor ko Korean; lat la Latin;
    lav lv Latvian; lit lt Lithuanian; per fa Persian; pol pl Polish; san sa Sanskrit; slo sk Slovak; slv sl Slovenian;
    srp sr Serbian; tam ta Tamil; tgl tl Tagalog; tha th Thai; tur tr Turkish; ukr uk Ukrainian; urd ur Urdu;
    vie vi Vietnamese; wel cy Welsh
"""
LANGUAGES = STEMMED | {code: Language(iso, name) for code, iso, name in map(str.split, _OTHERS.split(";"))}
CODES = {language.iso_code: code for code, language in LANGUAGES.items()} | {"nb": "nor", "nn": "nor"}


def name_of(code: str) -> str:
    return LANGUAGES[code].name if code in LANGUAGES else f"the language '{code}'"
