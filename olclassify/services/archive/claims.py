"""Decide whose text a scan is, where editions of different works name it."""

from collections import Counter, defaultdict

import numpy as np

from olclassify.analysis.document import Document
from olclassify.records import Edition
from olclassify.store import Database, catalogue, claims, scans

_OPENING_WORDS = 600  # of content; the title page is among them
_MIN_SHARE = 0.75  # of a title's words; OCR misreads some


def bears_out(text: Document, title: str) -> bool:
    """Tell whether a text's opening has the words of a title."""
    from olclassify.analysis.analyser import analyse

    words = analyse(title, text.language).stem_keys
    return len(words) > 0 and np.isin(words, text.ngrams(1, _OPENING_WORDS).keys).mean() >= _MIN_SHARE


def resolve_claims(db: Database) -> Counter[str]:
    """Take a disputed scan from each work whose title it does not bear out."""
    claimed = claims.disputed(db)
    editions = catalogue.find(db, Edition, (id for id, _ in claimed))
    by_scan = defaultdict(list)
    for id, scan in claimed:
        by_scan[scan].append(editions[id])
    won, lost = [], []
    for (scan, claimants), packed in zip(by_scan.items(), scans.packed_ngrams(db, by_scan), strict=True):
        owners = {edition.work for edition in claimants}
        if packed and len(owners) > 1:
            text = Document.unpack(packed)
            owners = {edition.work for edition in claimants if bears_out(text, edition.title)}
        won += [(e.id, scan) for e in claimants if e.work in owners and not e.scan]
        lost += [(e.id, e.revision, scan) for e in claimants if e.work not in owners and e.scan]
    claims.resolve(db, won, lost)
    return +Counter({"skipped: another work's scan": len(lost)})
