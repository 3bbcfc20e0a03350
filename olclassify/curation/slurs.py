"""Words that olclassify never chooses to show. Titles and quoted passages are not its choice, and stay as they are."""

import re
from collections.abc import Iterable
from functools import cached_property

from olclassify.files import fingerprint

# What lists made for today's web lack: the slurs of older books, in their spellings and dialect forms. Model-written.
_OF_OLDER_BOOKS = """
    abo blackamoor blackfellow blackfella boche bosche buck-negro chinaman chinamen chinee chink chinky coolie cooly
    cripple dago darkey darky dyke fag feeble-minded gipsy golliwog gook greaser gypsy half-breed halfbreed half-caste
    heeb hottentot hun hunky hymie idiot imbecile injun injin jap jewess jewboy jew-boy kaffir kafir caffre kaffer
    kanaka kraut lubra mammy mick mongolism mongoloid moron mulatto mulatress negress negroid negrito nig niggah niggar
    niggur nigguh niggerhead nigra nigrah neger niger-boy octoroon papoose piccaninny pickaninny picaninny polack
    quadroon redskin red-skin sambo savages sheeny shylocks sodomite spick squaw wog wop yid
"""
_WORD = re.compile(r"[^\W_]+")
_LONGEST = 3  # words in an entry


class Blocklist:
    """A maintained list of offensive words, the terms of older books, and the operator's own."""

    def __init__(self, extra: Iterable[str] = ()) -> None:
        self._extra = list(extra)

    @cached_property
    def _entries(self) -> frozenset[str]:
        from glin_profanity.data.dictionary import dictionary

        listed = [*dictionary.get_words("english"), *_OF_OLDER_BOOKS.split(), *self._extra]
        plain = {" ".join(_WORD.findall(entry.casefold())) for entry in listed if "*" not in entry} - {""}
        plurals = {entry[:-1] + "ies" for entry in plain if entry[-1] == "y"}
        plurals |= {entry + "es" for entry in plain if entry[-1] in "oshx"}
        return frozenset(plain | plurals | {entry + "s" for entry in plain})

    @cached_property
    def _last_words(self) -> frozenset[str]:
        return frozenset(entry.rpartition(" ")[2] for entry in self._entries)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(sorted(self._entries))

    def allows(self, phrase: str) -> bool:
        words = _WORD.findall(phrase.casefold())
        runs = (" ".join(words[n : n + size]) for size in range(1, _LONGEST + 1) for n in range(len(words) - size + 1))
        return self._entries.isdisjoint(runs)

    def allowed(self, phrases: Iterable[str]) -> list[str]:
        listed = list(phrases)
        if self._last_words.isdisjoint(_WORD.findall(" ".join(listed).casefold())):  # as is nearly always so
            return listed
        return list(filter(self.allows, listed))
