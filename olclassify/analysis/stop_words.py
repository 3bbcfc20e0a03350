"""Function words. NLTK's lists need a download, and other lists of English ones hold topics such as "fire"."""

from functools import cache

from olclassify.analysis.languages import LANGUAGES

STOP_WORDS = frozenset(
    """
    about above after again against all almost along already also although always am among an and another any are
    around as at be because been before being below between both but by can cannot could did do does doing done down
    during each either else even ever every few for from further had has have having he hence her here hers herself
    him himself his how however if in into is it its itself just least less many may me might more most much must my
    myself neither never no nor not now of off often on once one only or other others ought our ours ourselves out
    over own per perhaps quite rather same shall she should since so some still such than that the their theirs them
    themselves then there therefore these they this those though through thus till to too toward towards under until
    up upon us very was we were what when where whether which while who whom whose why will with within without
    would yet you your yours yourself
    """.split()
)

# A fifth of any English prose, and next to nothing of any other language.
ENGLISH_MARKERS = frozenset("and from have his it not of that the they this were which with you".split())


@cache
def stop_words_of(language: str) -> frozenset[str]:
    """Return the function words of a language other than English, or none if there is no list of them."""
    import stop_words

    code = LANGUAGES[language].iso_code.replace("no", "nb") if language in LANGUAGES else ""
    return frozenset(stop_words.get_stop_words(code) if code in stop_words.LANGUAGE_MAPPING else ())
