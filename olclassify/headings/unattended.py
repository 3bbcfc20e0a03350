"""Which of a book's sure headings may be written with no review. Export, predictions and the report all ask here."""

from collections.abc import Iterable, Sequence

from olclassify.headings.authority import Authority
from olclassify.headings.kinds import is_genre, is_literary_form

_MAY_BE_LITERATURE = 0.2  # a probability; when in doubt, a person decides
_LANGUAGES = ("P", "PB", "PC", "PD", "PE", "PF", "PM")  # the subclasses of P that hold no literature


def may_be_literature(subclasses: Iterable[tuple[str, float]], headings: Iterable[tuple[str, float]]) -> bool:
    """Tell from a book's scored subclasses and headings whether it may be a novel, a play or a poem."""
    by_class = sum(score for code, score in subclasses if code[0] == "P" and code not in _LANGUAGES)
    by_form = sum(score for heading, score in headings if is_literary_form(heading))
    return max(by_class, by_form) >= _MAY_BE_LITERATURE


def choose_unattended(
    sure: Sequence[str], authority: Authority, is_literature: bool, limit: int, present: Sequence[str] = ()
) -> list[str]:
    """Choose up to `limit` of the headings that a model is sure of, which come the likeliest first.

    Each must be authorised, and at least one must be specific. A novel is not about its setting, so it gets a topic
    only together with its form, unless that is `present` on the work already.
    """
    allowed = sorted(filter(authority.find, sure), key=authority.is_generic)
    form: list[str] = []
    if is_literature and not any(map(is_literary_form, present)):
        form = [heading for heading in allowed if is_literary_form(heading)][: int(limit > 1)]
        allowed = [heading for heading in allowed if (heading not in form if form else is_genre(heading))]
    chosen = allowed[: max(limit - len(form), 0)] + form
    return [] if all(map(authority.is_generic, chosen)) else chosen
