"""Put a book's subjects together as the whole headings that a library would load."""

from collections.abc import Iterator, Sequence

from olclassify.headings import heading_key
from olclassify.headings.authority import Authority
from olclassify.headings.kinds import TIMES, is_genre, is_literary_form
from olclassify.headings.whole import SUBDIVISION_CODES, UNCONTROLLED, WholeHeading, main_heading, text_of
from olclassify.prediction import Subject


def whole_headings(
    subjects: Sequence[Subject], learned: Sequence[WholeHeading], authority: Authority
) -> list[WholeHeading]:
    """Return the headings that the sure subjects make, and then any others that all the subjects make.

    `learned` are the strings of these subjects that catalogued books have, the longest first.
    """
    sure = [subject for subject in subjects if subject.unattended or subject.reviewed]
    found = {own.heading: own for own in _compose(sure, learned, authority)} if sure else {}
    for own in _compose(subjects, learned, authority):
        found.setdefault(own.heading, own)
    return list(found.values())


def _compose(
    subjects: Sequence[Subject], learned: Sequence[WholeHeading], authority: Authority
) -> Iterator[WholeHeading]:
    by_key = {heading_key(subject.heading): subject for subject in subjects}
    strings: dict[str, tuple[WholeHeading, list[str]]] = {}  # the longest for each first part
    for string in learned:
        if (keys := string.keys) and all(key in by_key for key in keys):
            strings.setdefault(keys[0], (string, keys))
    subdividing = {key for _, keys in strings.values() for key in keys[1:]}
    form = next((subject for subject in subjects if is_literary_form(subject.heading)), None)
    for key, subject in by_key.items():
        known, keys = strings.get(key, (None, [key]))
        if known and known.subfields[0][0] in SUBDIVISION_CODES:
            continue
        if len(keys) == 1 and (key in subdividing or _only_narrows(subject, authority)):
            continue
        whole = _in_its_tag(subject, known, authority)
        parts = [by_key[own] for own in keys]
        # A novel is not about its setting, and its form says so.
        if form and form not in parts and not is_genre(subject.heading) and whole.tag != UNCONTROLLED:
            whole.subfields.append(("v", form.heading))
            parts.append(form)
        whole.heading = text_of(whole.subfields)
        whole.score = min(part.score for part in parts)
        whole.reviewed = all(part.reviewed for part in parts)
        whole.unattended = not whole.reviewed and all(part.unattended or part.reviewed for part in parts)
        whole.uri = subject.uri if len(parts) == 1 else None
        whole.authorised = all(authority.find(part.heading) for part in parts) if authority.terms else None
        yield whole


def _only_narrows(subject: Subject, authority: Authority) -> bool:
    return authority.is_generic(subject.heading) or (subject.field == TIMES and not subject.uri)


def _in_its_tag(subject: Subject, string: WholeHeading | None, authority: Authority) -> WholeHeading:
    if string and string.tag:
        return WholeHeading(string.tag, string.indicators, list(string.subfields))
    whole = main_heading(subject.heading, subject.field, authority)
    if string and (subdivisions := string.subfields[1:]):
        if whole.tag == UNCONTROLLED:  # which takes no subdivisions
            whole.tag, whole.indicators = "650", " 4"
        whole.subfields += subdivisions
    return whole
