"""The demo: its settings, and what it shows at the end."""

import shlex
import shutil
import sys
from pathlib import Path

from olclassify import demo
from olclassify.commands.options import print_table
from olclassify.errors import InputError
from olclassify.headings.authority_files import read_authority
from olclassify.listing.predictions import stored
from olclassify.records import edition_key
from olclassify.services.lists import compiled_path, load_curator, store_authority
from olclassify.settings import Settings
from olclassify.store import open_database, state


def prepare(home: Path) -> Settings:
    """Lay out the demo's library, and return its settings.

    Nothing is taken from the environment or a file, so the demo cannot touch a real database.
    """
    library = home / "library"
    if home.exists() and any(home.iterdir()) and not library.exists():
        raise InputError(f"{home} holds something other than a demo; name another with --folder")
    demo.lay_out(library)
    settings = Settings.model_construct(
        home=home, dumps=library, texts=library / "texts", encoder="none", discover=True
    )
    state.DEMO.put(open_database(settings, create=True), True)  # its keys are made up, and must never be exported
    store_authority(read_authority(library / demo.AUTHORITY), compiled_path(settings))
    return settings


def show(settings: Settings) -> None:
    predicted = list(stored(open_database(settings), load_curator(settings)))
    rows = [
        (
            edition.title,
            f"{said.accepted} {said.accepted_path[-1].caption}" if said.accepted else f"unsure; perhaps {said.best}",
            "; ".join(subject.heading for subject in said.subjects),
            ", ".join(said.evidence[:3]),
        )
        for edition, _, said in predicted
    ]
    print_table("Predictions for the books with no class", ["Title", "Class", "Subjects", "Evidence"], rows)
    program = "olclassify" if shutil.which("olclassify") == sys.argv[0] else shlex.quote(sys.argv[0])
    command = f"{program} --home {shlex.quote(str(settings.home))}"
    book = edition_key(predicted[0][0].id)[7:]
    print(f"""
These books are model-written, so they say nothing about accuracy. Try next:

  echo "The spore cases ripen under each fertile frond." | {command} classify -
  {command} similar {book}
  {command} cited {book}
  {command} words frond
  {command} stats

Open the pages and the map at http://127.0.0.1:8000 with:

  {command} serve

Then learn from real books, in a few minutes:

  {program} run --limit 500""")
