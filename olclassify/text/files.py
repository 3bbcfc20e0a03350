"""The text of a file that a user brings: plain text, HTML, PDF or EPUB."""

import io
import re
import sys
import zipfile
import zlib
from pathlib import Path

from lcc_mapping.delimited import decode
from olclassify.errors import InputError, TooBig

MAX_FILE_BYTES = 64_000_000
MAX_UNPACKED_BYTES = 32_000_000  # of an EPUB's chapters, or a PDF's text
MAX_PARTS = 5_000  # pages or chapters

_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--|<!doctype html|<html|<head|<body|<p\b|<div\b|<h1\b|<meta\b)", re.I)


def read_file(path: Path) -> str:
    """A path of - is standard input."""
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        return extract_text(file.read(MAX_FILE_BYTES + 1), str(path))


def extract_text(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise TooBig(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB")
    if data.startswith(b"%PDF-"):
        return _from_pdf(data, name)
    if data.startswith(b"PK\3\4"):
        return _from_epub(data, name)
    try:
        text = decode(data)
    except ValueError as error:
        raise InputError(f"Cannot read {name}: {error}") from error
    return _from_html(text) if _HTML.match(text) or name.lower().endswith((".html", ".htm")) else text


def _from_html(markup: str) -> str:
    from lxml import etree

    page = etree.fromstring(
        markup.encode() or b" ", etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    )
    if page is None:
        return ""
    etree.strip_elements(page, "script", "style", "noscript", "template", "nav", with_tail=False)
    etree.strip_tags(page, "a", "b", "em", "i", "span", "strong", "small", "u")
    return "\n".join(page.itertext())


def _from_pdf(data: bytes, name: str) -> str:
    import pypdfium2

    pages, size = [], 0
    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > MAX_PARTS:
                raise TooBig(f"{name} has more than {MAX_PARTS:,} pages")
            for page in document:
                pages.append(page.get_textpage().get_text_bounded().replace("\x02", ""))  # PDFium's line-end hyphen
                size += len(pages[-1])
                if size > MAX_UNPACKED_BYTES:
                    raise TooBig(f"{name} holds more than {MAX_UNPACKED_BYTES // 10**6} MB of text")
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{name} is a PDF that cannot be read: {error}") from error
    return "\n".join(pages)


def _from_epub(data: bytes, name: str) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            chapters = [part for part in book.infolist() if part.filename.lower().endswith((".xhtml", ".html", ".htm"))]
            if not chapters:
                raise InputError(f"{name} is a zip file, but no EPUB")
            if len(chapters) > MAX_PARTS or sum(part.file_size for part in chapters) > MAX_UNPACKED_BYTES:
                raise TooBig(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB or {MAX_PARTS:,} chapters")
            # Reading a stated size, since a whole read would unpack all that a lying header hides.
            return "\n".join(_from_html(decode(book.open(part).read(part.file_size))) for part in chapters)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise InputError(f"{name} is an EPUB that cannot be read: {error}") from error
