"""Read what a reviewer typed as a correction. A note must never pass for a heading or a call number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lcc_mapping import parse
from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.headings import heading_key, headings_in
from olclassify.store.reviews import APPROVED, CLASS, REJECTED, Decision, Review

MAX_HEADING = 200
ANSWERS = {
    **dict.fromkeys(["yes", "y", "approve", "approved", "accept", "accepted", "ok", "true", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "reject", "rejected", "false", "0", "0.0"], False),
}
_REMARK = re.compile(r"\d.*?\b[^\W\d]{2,}\b(?!\.? ?\d)")  # a word after the number, other than as in "vol. 2"
_NEW = re.compile(r"^(new\s*:\s*)+", re.I)


@dataclass
class CorrectionReader:
    curator: Curator
    learned: Sequence[str]  # the model's headings

    def decision(self, asked: Review, approve: bool | None, correction: str, reviewer: str) -> Decision:
        """Return a reviewer's decision. A correction replaces the proposal, unless they also said yes to that."""
        if correction.lower().strip(".! ") in ANSWERS:
            raise InputError(f"'{correction}' is a decision, not a correction")
        if asked.kind == CLASS:
            values = [self._call_number(text) for text in _items(correction, "[;,\n]")]
            # A fuller call number in the same subclass bears the proposal out.
            stands = any(getattr(parse(value), "subclass", None) == asked.value for value in values)
        else:
            values = [heading for text in _items(correction, "[;\n]") for heading in self._headings(text)]
            stands = heading_key(asked.value) in map(heading_key, values)
        if approve is None and not values:
            raise InputError("the correction is empty")
        if approve is False and heading_key(asked.value) in map(heading_key, values):
            raise InputError(f"'{asked.value}' is both rejected and given as the correction")
        verdict = APPROVED if approve or stands else REJECTED
        return Decision(asked.work, asked.kind, asked.value, verdict, list(dict.fromkeys(values)), reviewer)

    def _call_number(self, text: str) -> str:
        if text.upper().strip(".") == "NA":
            raise InputError("'NA' may mean 'not applicable'; for architecture, add a number or write 'new: NA'")
        text = _NEW.sub("", text)
        code = text.upper()
        outline = self.curator.outline
        if not (call_number := parse(text)) or _REMARK.search(text):
            raise InputError(f"'{text[:60]}' is not a Library of Congress call number")
        return code if code in outline and outline[code].span else str(call_number)

    def _headings(self, text: str) -> list[str]:
        is_new = _NEW.match(text)
        parts = headings_in([text[is_new.end() :] if is_new else text])
        if not parts or max(map(len, parts)) > MAX_HEADING:
            raise InputError(f"'{text[:60]}' is no subject heading")
        return [heading for part in parts for heading in self._known(part) or self._unknown(part, bool(is_new))]

    def _known(self, heading: str) -> list[str]:
        """Return the current form of a heading that the authority or the model knows, or else nothing."""
        authority = self.curator.authority
        ways = authority.choices(heading)
        if not ways:
            raise InputError(f"'{heading}' is denied by the setting 'heading_rules'")
        if len(ways) > 1:
            raise InputError(f"'{heading}' is a former heading; choose {' or '.join(map('--'.join, ways))}")
        if ways[0] != [heading] or authority.find(heading):
            return ways[0]
        return [self._spellings[key]] if (key := heading_key(heading)) in self._spellings else []

    def _unknown(self, text: str, is_new: bool) -> list[str]:
        from rapidfuzz import fuzz, process, utils

        if is_new:
            return [text]
        if all(listed := [self._known(item) for item in _items(text, ",")]):
            return [heading for headings in listed for heading in headings]
        known = [*self.learned, *self.curator.authority.headings()]
        nearest = process.extractOne(text, known, scorer=fuzz.ratio, processor=utils.default_process)
        hint = f" (the nearest is '{nearest[0]}')" if nearest else ""
        raise InputError(f"'{text[:60]}' is no known heading{hint}; if it is a new one, write 'new: {text[:60]}'")

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {heading_key(heading): heading for heading in self.learned}


def _items(text: str, separators: str) -> list[str]:
    return [item.strip() for item in re.split(separators, text) if item.strip()]
