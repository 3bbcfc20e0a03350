"""Every setting. A flag comes first, then OLCLASSIFY_*, then the TOML file."""

import os
import re
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from lcc_mapping import Outline, OutlineError, builtin_outline, read_outline
from olclassify.analysis.identifiers import language_codes
from olclassify.analysis.languages import STEMMED
from olclassify.errors import BadSetting, InputError
from olclassify.model.config import DEFAULT_ENCODER, TrainingConfig

DEFAULT_FILE = Path("olclassify.toml")
LCSH_URL = "https://id.loc.gov/download/authorities/subjects.madsrdf.nt.gz"


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    parts = urlsplit(url)
    if "@" in parts.path + parts.query + parts.fragment or not re.fullmatch(
        r"(.*@)?(\[.*\]|[^:]+)(:\d+)?", parts.netloc
    ):
        raise ValueError("its host cannot be told; percent-encode any password in it")
    return url.rstrip("/")


def _default_workers() -> int:
    # Workers are forked, which is safe only on Linux.
    return min(len(os.sched_getaffinity(0)), 4) if sys.platform == "linux" else 1


Url = Annotated[str, AfterValidator(_web_address)]
Place = Annotated[Path, AfterValidator(Path.expanduser)]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseSettings):
    """Each is explained in config/olclassify.toml."""

    model_config = SettingsConfigDict(
        env_prefix="OLCLASSIFY_", env_ignore_empty=True, frozen=True, protected_namespaces=()
    )

    home: Place = Path("olclassify-data")
    database: SecretStr | None = None
    model_file: Place | None = None
    outline: Place | None = None
    outline_url: Url = "https://www.loc.gov/aba/cataloging/classification/lcco"
    authority: Annotated[str, Field(min_length=1)] = LCSH_URL
    heading_rules: Place | None = None
    held_headings: Place | None = None
    blocked_words: Place | None = None

    openlibrary_url: Url = "https://openlibrary.org"
    archive_url: Url = "https://archive.org"
    contact: Annotated[str, Field(pattern=r"^[ -~]*$")] = ""
    archive_connections: Annotated[int, Field(ge=1, le=8)] = 4
    archive_rate: PositiveFloat = 4

    dumps: Place | None = None
    texts: Place | None = None
    editions: Place | None = None
    languages: Annotated[tuple[str, ...], NoDecode] = ("eng",)
    limit: PositiveInt | None = None
    workers: PositiveInt = Field(default_factory=_default_workers)
    scheduler: Url | None = None
    shard_size: PositiveInt = 1_200
    max_books: PositiveInt = 20_000
    max_hours: PositiveFloat = 8

    model: Literal["forest", "linear", "ensemble"] = "ensemble"
    encoder: str = DEFAULT_ENCODER
    ensemble_forests: bool = False
    records: bool = False
    max_records: PositiveInt = 10_000_000
    ngram_order: Annotated[int, Field(ge=1, le=3)] = 2
    min_books: PositiveInt = 4
    selector: Literal["gain", "l1"] = "gain"
    node_features: PositiveInt = 1_000
    trees: PositiveInt = 100
    books_per_class: PositiveInt = 1_000
    records_per_class: PositiveInt | None = None
    training_gigabytes: PositiveFloat = 8
    training_hours: PositiveFloat = 4
    precision: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    subject_precision: Annotated[float, Field(ge=0.5, lt=1)] = 0.9
    retrain_share: Share = 0.05
    keep_models: PositiveInt = 3

    discover: bool = False
    embedding: Annotated[str, Field(pattern=r"(?i)^(best|(dbow|dm|word2vec|fasttext)-\d{1,3})$")] = "best"
    passages_per_book: Annotated[int, Field(ge=0, le=1_000)] = 20

    access_key: SecretStr | None = None
    secret_key: SecretStr | None = None
    bot_approval: str = ""
    nightly_export: bool = False
    max_exports: PositiveInt = 1_000
    subjects_per_work: PositiveInt = 3

    review_token: SecretStr | None = None
    texts_per_minute: PositiveInt = 300
    trusted_proxies: str = "127.0.0.1,::1"

    @field_validator("languages", mode="before")
    @classmethod
    def _are_languages(cls, value: Any) -> tuple[str, ...]:
        names = (
            re.split(r"[\s,;]+", value) if isinstance(value, str) else value if isinstance(value, list | tuple) else []
        )
        codes = {code for name in names for code in language_codes(str(name))}
        if not codes or codes - STEMMED.keys():
            raise ValueError(f"give one or more of {' '.join(STEMMED)}")
        return tuple(sorted(codes))

    @field_validator("bot_approval")
    @classmethod
    def _is_an_approval(cls, value: str) -> str:
        if value and not value.startswith("https://"):
            raise ValueError("give the https:// address of the review in which Open Library approved your bot")
        return value

    @property
    def imported_outline(self) -> Path:
        return self.home / "outline.tsv"

    def training_config(self) -> TrainingConfig:
        return TrainingConfig(**{name: getattr(self, name) for name in TrainingConfig.__struct_fields__})

    def load_outline(self) -> Outline:
        if not self.outline and not self.imported_outline.exists():
            return builtin_outline()
        path = self.outline or self.imported_outline
        return _read_outline(path, path.stat().st_mtime_ns if path.exists() else 0)


@cache
def _read_outline(path: Path, _modified: int) -> Outline:
    try:
        return read_outline(path)
    except OutlineError as error:
        raise BadSetting(str(error)) from error


def load_settings(file: Path | None = None, **flags: Any) -> Settings:
    from_file = _read_file(file or DEFAULT_FILE) if file or DEFAULT_FILE.exists() else {}
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**from_file | EnvSettingsSource(Settings)() | given)
    except ValidationError as error:
        problem = error.errors()[0]  # its value is left out, as it may be a secret
        why = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise InputError(f"Bad setting '{problem['loc'][0]}': {why.removeprefix('Value error, ')}") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {getattr(error, 'strerror', error)}") from error
    return {name.lower().replace("-", "_"): value for name, value in values.items()}
