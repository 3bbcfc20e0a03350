"""Find the publishers' price lists that are bound in at the front or the back of a book."""

import re

TRADE_TERMS = re.compile(
    r"(?i:\b(?:(?:cloth|gilt|morocco)[,.;]|postpaid|1[268]mo\b|(?:crown|cr\.|fcap\.?|demy|royal|post)\s8vo|price,?\s\W?\d"
    r"|\d\d\scents))|©|\bPp\. \d|\$\d{1,2}\.\d\d|\b\d{1,2}_?s\."
)
_BINDING = re.compile(r"cloth|8vo|12mo|16mo|18mo|postpaid|morocco")
_PRICE = re.compile(r"\$\d{1,2}\.\d\d|\b\d{1,2}s\.|\d\d cents")
_MAX_GAP = 1_500  # characters between two prices of one list
_MIN_PRICES = 8
_AT_THE_END = 0.06  # of a book: an index or a colophon may follow the list
_MAX_SHARE = 0.4  # a book that is mostly such lists is a catalogue itself


def without_price_lists(text: str) -> str:
    """Cut runs of prices and bindings off both ends of a text."""
    reach = int(len(text) * _MAX_SHARE)
    back = _list_length(text[len(text) - reach :], len(text), True)
    front = _list_length(text[:reach], len(text), False)
    return text[front : len(text) - back] if front or back else text


def _list_length(part: str, whole: int, at_back: bool) -> int:
    """Return how many characters from its outer end a part's price list reaches, or 0 if it has none."""
    margin = int(whole * _AT_THE_END) if at_back else min(int(whole * _AT_THE_END), _MAX_GAP)
    outer = (part[-margin - _MAX_GAP :] if at_back else part[: margin + _MAX_GAP]).lower()
    has_binding = any(word in outer for word in ("cloth", "8vo", "2mo", "6mo", "postpaid"))
    if not has_binding or not _PRICE.search(outer):  # to search the whole part is slow
        return 0
    places = sorted(len(part) - price.start() if at_back else price.end() for price in _PRICE.finditer(part))
    run: list[int] = []
    for place in places:
        if run and place - run[-1] > _MAX_GAP * (1 if len(run) < _MIN_PRICES else 4):
            if len(run) >= _MIN_PRICES:
                break
            run = []
        if not run and place > margin:
            return 0
        run.append(place)
    if len(run) < _MIN_PRICES or run[-1] > len(part) - _MAX_GAP:
        return 0
    listed = part[-run[-1] :] if at_back else part[: run[-1]]
    if len(_BINDING.findall(listed.lower())) < len(run) / 8:  # prices alone may be the book's own subject
        return 0
    return len(part) - part.rfind("\n", 0, len(part) - run[-1]) - 1 if at_back else run[-1]
