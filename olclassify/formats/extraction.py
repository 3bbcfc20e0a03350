"""The text of an HTML, PDF or EPUB file. Run as a program, it reads one within the limits of `confined`."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from olclassify.errors import InputError, TooBig
from olclassify.formats import confined

MAX_UNPACKED_BYTES = 32_000_000  # of an EPUB's chapters, or a PDF's text
MAX_PARTS = 5_000  # pages or chapters

_UNSEEN = ["script", "style", "noscript", "template", "nav"]
_BLOCKS = (
    "p,div,br,li,dt,dd,td,th,h1,h2,h3,h4,h5,h6,title,pre,blockquote,section,article,header,footer,figcaption,option"
)
_MIN_PAGE = 20  # characters; fewer are a stamp or a page number


def from_html(data: bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    # XHTML may close these at once, which to an HTML parser opens them for good.
    page = LexborHTMLParser(re.sub(rb"<(?:title|script|style)\b[^<>]*/>", b"", data), encoding=True)
    page.strip_tags(_UNSEEN)
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return page.text()


def from_pdf(data: bytes) -> str:
    import pypdfium2

    pages = []
    size = 0
    scanned = 0
    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > MAX_PARTS:
                raise TooBig(f"has more than {MAX_PARTS:,} pages")
            for page in document:
                pages.append(re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()))  # line-end hyphens
                if len(pages[-1].strip()) < _MIN_PAGE:
                    scanned += any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
                page.close()
                if (size := size + len(pages[-1])) > MAX_UNPACKED_BYTES:
                    raise TooBig(f"holds more than {MAX_UNPACKED_BYTES // 10**6} MB of text")
    except pypdfium2.PdfiumError as error:
        raise InputError(f"is a PDF that cannot be read: {error}") from error
    if scanned > len(pages) / 2:
        raise InputError(f"is a scan: {scanned} of its {len(pages)} pages have no text, and need OCR first")
    return "\n".join(pages)


def from_epub(data: bytes) -> str:
    from lxml import etree

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            chapters = [book.getinfo(name) for name in _spine(book)]
            if len(chapters) > MAX_PARTS or sum(part.file_size for part in chapters) > MAX_UNPACKED_BYTES:
                raise TooBig(f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB or {MAX_PARTS:,} chapters")
            return "\n".join(from_html(book.read(part)) for part in chapters)
    except (zipfile.BadZipFile, zlib.error, etree.LxmlError, RuntimeError, EOFError, LookupError, ValueError) as error:
        raise InputError(f"is an EPUB that cannot be read: {error}") from error


def _spine(book: zipfile.ZipFile) -> list[str]:
    """Return the names of an EPUB's chapters, in reading order."""
    from lxml import etree

    def elements(name: str, tag: str) -> list[Any]:
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        root = etree.fromstring(book.read(name), parser) if name in book.NameToInfo else None
        return [] if root is None else root.findall(f".//{{*}}{tag}")

    packages = [root.get("full-path", "") for root in elements("META-INF/container.xml", "rootfile")]
    if not packages:
        raise InputError("is a zip file, but no EPUB")
    folder = posixpath.dirname(packages[0])
    files = {i.get("id"): i.get("href") for i in elements(packages[0], "item")}
    hrefs = (files.get(reference.get("idref")) or "" for reference in elements(packages[0], "itemref"))
    names = dict.fromkeys(posixpath.normpath(posixpath.join(folder, unquote(href.partition("#")[0]))) for href in hrefs)
    encrypted = {unquote(cipher.get("URI", "")) for cipher in elements("META-INF/encryption.xml", "CipherReference")}
    if encrypted & names.keys():  # fonts are often encrypted with no DRM
        raise InputError("is an EPUB that is locked by DRM")
    if not (chapters := [name for name in names if name in book.NameToInfo]):
        raise InputError("is an EPUB with no chapters")
    return chapters


def _encoded(extract: Callable[[bytes], str]) -> Callable[[bytes], bytes]:
    return lambda data: extract(data).encode(errors="replace")


if __name__ == "__main__":
    confined.serve({"html": _encoded(from_html), "pdf": _encoded(from_pdf), "epub": _encoded(from_epub)})
