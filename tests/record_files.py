"""Files of model-written records, made by other libraries than the ones that read them."""

import csv
import io
import zipfile

import openpyxl
import pymarc
from pymarc import Field, Indicators, Record, Subfield


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def field(tag, *subfields, indicators=" 0"):
    return Field(tag, Indicators(*indicators), [Subfield(one[0], one[1:]) for one in subfields])


def record(*fields, kind="am"):
    made = Record(force_utf8=True, leader=f"00000n{kind} a2200000 a 4500")
    made.add_field(*fields)
    return made


def as_marc(made):
    return b"".join(own.as_marc() for own in made)


def as_xml(made):
    writer = pymarc.XMLWriter(file := io.BytesIO())
    for own in made:
        writer.write(own)
    writer.close(close_fh=False)
    return file.getvalue()


def catalogue(examples):
    """Binary MARC of some examples."""
    return as_marc(
        record(
            Field("001", data=own.id),
            *(field("020", f"a{isbn}") for isbn in own.isbns),
            *(field("050", f"a{call_number}") for call_number in own.classes),
            *(field("082", f"a{dewey}") for dewey in own.dewey),
            *(field("100", f"a{name}") for name in own.authors),
            field("245", f"a{own.title}"),
            *(field("650", f"a{subject}.") for subject in own.subjects),
        )
        for own in examples
    )


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parts_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return file.getvalue()
