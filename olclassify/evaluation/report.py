"""The model's report as one self-contained HTML page."""

from pathlib import Path
from typing import Any

from olclassify.files import atomic
from olclassify.templating import environment


def render_report(evaluation: dict[str, Any], header: str = "") -> str:
    """Return the report as a page, perhaps under a site's `header`, which is HTML."""
    return environment("olclassify.evaluation").get_template("report.html").render(evaluation, header=header)


def write_report(evaluation: dict[str, Any], path: Path) -> None:
    with atomic(path, "w") as file:
        file.write(render_report(evaluation))
