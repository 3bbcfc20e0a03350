"""Which of a book's sure headings may be written with no review. Export, predictions and the report all ask here."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from olclassify.headings.authority import Authority
from olclassify.headings.kinds import is_genre, is_literary_form
from olclassify.headings.spelling import heading_key

MAY_BE_LITERATURE, IS_LITERATURE = 0.2, 0.8  # probabilities; between them, a person decides
MIN_AUTHORS = 3  # of the precedents that have a heading, so that no one person's records can send it out
_LANGUAGES = ("P", "PB", "PC", "PD", "PE", "PF", "PM")  # the subclasses of P that hold no literature
_CRITICISM = ("History and criticism", "Criticism and interpretation")


def literature_score(subclasses: Iterable[tuple[str, float]], headings: Iterable[tuple[str, float]]) -> float:
    """Return from a book's scored subclasses and headings how likely it is to be a novel, a play or a poem."""
    headings = list(headings)
    by_class = sum(score for code, score in subclasses if code[0] == "P" and code not in _LANGUAGES)
    by_form = sum(score for heading, score in headings if is_literary_form(heading))
    score = max(by_class, by_form)
    # A study of literature is shelved with it, so it stays in doubt.
    may_be_a_study = any(heading in _CRITICISM and own >= MAY_BE_LITERATURE for heading, own in headings)
    return min(score, MAY_BE_LITERATURE) if may_be_a_study else score


def least_unattended(precision: float) -> float:
    """Return the score below which no heading goes out unattended, whatever a model's own threshold says."""
    return precision - 0.05


def choose_unattended(
    sure: Sequence[str], authority: Authority, literature: float, limit: int, present: Sequence[str] = ()
) -> list[str]:
    """Choose up to `limit` of the headings that a model is sure of, which come the likeliest first.

    At least one must be specific. A novel is not about its setting, so a book that may be literature gets a topic
    only together with its form, unless that is `present` on the work already.
    """
    allowed = sorted((h for h in sure if _needs_no_review(h, authority, literature)), key=authority.is_generic)
    form: list[str] = []
    if literature >= MAY_BE_LITERATURE and not any(map(is_literary_form, present)):
        form = [heading for heading in allowed if is_literary_form(heading)][:1] if limit > 1 else []
        allowed = [heading for heading in allowed if (heading not in form if form else is_genre(heading))]
    chosen = allowed[: max(limit - len(form), 0)] + form
    return [] if all(map(authority.is_generic, chosen)) else chosen


def _needs_no_review(heading: str, authority: Authority, literature: float) -> bool:
    """Tell whether a heading is current, has a sure field, and can do the book no harm."""
    term = authority.find(heading)
    key = heading_key(heading)
    if not term or not term.field or key in authority.held or key in _listed("held.txt"):
        return False
    return key not in _listed("genres.txt") or literature >= IS_LITERATURE


@cache
def _listed(name: str) -> frozenset[str]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return frozenset(heading_key(heading) for line in lines if not line.startswith("#") for heading in line.split(";"))
