"""HTML templates, in which all text is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def environment(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["percent"] = lambda share, digits=1: "–" if share is None else f"{share:.{digits}%}"
    templates.filters["number"] = lambda count: f"{count:,}"
    return templates
