"""The smallest PDFs and EPUBs that hold a given text."""

import io
import zipfile

FONT = "/Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def _stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def _pdf(contents, resources=FONT, more=()):
    first = 3 + len(more)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(contents)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} >>", *more]
    for n, content in enumerate(contents):
        page = f"/MediaBox [0 0 2000 2000] /Contents {first + 2 * n + 1} 0 R /Resources << {resources} >>"
        objects += [f"<< /Type /Page /Parent 2 0 R {page} >>", _stream(content)]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode()


def pdf(*lines, matrix="1 0 0 1 20 800", scanned_pages=0):
    content = f"BT /F1 10 Tf {matrix} Tm 14 TL " + " ".join(f"({line}) '" for line in lines) + " ET"
    return _pdf([content, *[PICTURE] * scanned_pages])


def nested_forms():
    """A page that draws a form ten times, which draws another ten times, and so on."""
    entries = "/Subtype /Form /BBox [0 0 9 9] /Resources << {} >>"
    forms = [_stream("/X Do " * 10, entries.format(f"/XObject << /X {n + 1} 0 R >>")) for n in range(3, 11)]
    last = _stream("BT /F1 9 Tf (ferns) Tj ET", entries.format(FONT))
    return _pdf(["/X Do"], "/XObject << /X 3 0 R >>", [*forms, last])


def epub(*chapters, extra=None):
    """Its chapters are stored in reverse, under names that do not say what they are."""
    data, numbers = io.BytesIO(), range(len(chapters))
    items = "".join(f'<item id="c{n}" href="part%20{n}.xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="OPS/book.opf"/></container>')
        book.writestr("OPS/book.opf", f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>")
        for n in reversed(numbers):
            book.writestr(f"OPS/part {n}.xml", f"<html><head><title/></head><body><p>{chapters[n]}</p></body></html>")
        for name, content in (extra or {}).items():
            book.writestr(name, content)
    return data.getvalue()
