"""What new models are made of. A model saves its design, so a change here leaves stored models as they are."""

from msgspec import structs

from olclassify.estimators.learner import NetworkSpec
from olclassify.features.fields import Source
from olclassify.features.hashing import Field
from olclassify.features.texts import TextView
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.spec import (
    AUTHORS,
    DEWEY,
    EMBEDDINGS,
    MENTIONS,
    NETWORK,
    PHRASES,
    SHELF,
    STEMS,
    SUBJECT_EMBEDDINGS,
    TEXTS,
    TOPICS,
    VECTORS,
    WORDS,
    Design,
    KeywordSpec,
    Phrase,
    Search,
)

SMALL = 150_000  # books; a larger catalogue knows more of its words than the encoder does
_STEM = 6  # letters

_LITERATURE = "PA PG PH PJ PK PL PN PQ PR PS PT PZ".split()
_OTHER_VERSE = "BL BS BT BV GR M ML".split()  # scripture, hymns, folk rhymes and songs
_LITERARY_WORDS = """
    fiction fictions novel novels novella novellas stories drama dramas plays comedies tragedies poetry poems poem verse
    fantasy sci-fi romance thriller thrillers mystery mysteries horror western westerns
    roman romans romane belletristik lyrik gedichte erzählung novela novelas poesía poésie poesia
""".split()
_SCHOLARLY_WORDS = "non non-fiction nonfiction criticism history true studies biography bibliography law".split()


def _stems(source: Source, weight: float) -> Field:
    """Read a source's words by their first letters, in one space, so that a title's match a subject's or a name's."""
    return Field(source, "words", weight, "stem", _STEM)


_NETWORK_FIELDS = [
    Field("title", "words", 0.7, "word"),
    Field("title", "bigrams", 0.5, "bigram"),
    Field("other_titles", "words", 0.4, "word"),
    Field("description", "words", 0.5, "word"),
    Field("series", "words", 0.3, "series word"),
    Field("series", "values", 0.3, "series"),
    Field("imprint", "values", 0.35, "imprint"),
    Field("authors", "names", 0.5, "author"),
    Field("names", "words", 0.25, "name"),
    Field("subjects", "words", 0.6, "word"),
    Field("subjects", "values", 0.6, "heading"),
    Field("first_subject", "values", 0.4, "first heading"),
    Field("dewey", "values", 0.9, "dewey"),
    Field("classes", "values", 0.9, "class"),
    Field("period", "values", 0.4, "period"),
    Field("genres", "words", 0.3, "genre"),
    Field("keywords", "words", 0.9, "word"),
]
_CHARACTER_FIELDS = [
    Field("title", "characters", 0.9, "characters", 5),
    Field("subjects", "characters", 0.5, "characters", 5),
    Field("names", "characters", 0.3, "name characters", 4),
]
_SHARED = [_stems("title", 1), Field("title", "bigrams", 0.5, "bigram", _STEM), _stems("other_titles", 0.4)]
_SHARED += [_stems("description", 0.5), _stems("keywords", 0.7), Field("dewey", "values", 0.8, "dewey")]
_AUTHOR = Field("authors", "names", 0.4, "author")
_WORD_FIELDS = [
    *_SHARED,
    _AUTHOR,
    _stems("names", 0.35),
    _stems("subjects", 0.6),
    Field("series", "values", 0.3, "series"),
    Field("subjects", "values", 0.5, "heading"),
]
_DEWEY_FIELDS = [Field("dewey", "values", 1, "dewey"), _stems("title", 0.45), _stems("subjects", 0.3)]
_TOPIC_FIELDS = [*_SHARED, _AUTHOR, _stems("subjects", 0.6), Field("classes", "values", 0.8, "class")]
_SHELF_FIELDS = [Field("classes", "values", 1, "class"), _stems("title", 0.3), _stems("subjects", 0.2)]
_PHRASES = [
    Phrase(["title", "description"], 40, 1),
    Phrase(["subjects"], 16, 0.7, one_by_one=True),
    Phrase(["keywords"], 32, 0.7),
]

_PENALTIES = {STEMS: 0.3, "opening": 0.5, "style": 0.1}  # of the ridge regression on each view of a text

# A hidden layer helps only with many books, or with the encoder's vectors.
_FOR_FEW_BOOKS = NetworkSpec(
    dimensions=128, hidden=0, feature_dropout=0.4, vector_dropout=0.1,
    feature_rate=0.12, label_rate=0.03, layer_rate=0.002, first_squares=0.01,
)  # fmt: skip
_FOR_MANY_BOOKS = NetworkSpec(
    dimensions=112, hidden=384, feature_dropout=0.5, vector_dropout=0.15,
    feature_rate=0.45, label_rate=0.02, layer_rate=0.0012, first_squares=0.3,
)  # fmt: skip
_OF_ENCODER = NetworkSpec(
    dimensions=128, hidden=256, feature_dropout=0.9, vector_dropout=0.2,
    feature_rate=0.1, label_rate=0.05, layer_rate=0.002, first_squares=0.001, reads_encoder=True,
)  # fmt: skip
_LINEAR = structs.replace(_FOR_FEW_BOOKS, dimensions=80)


def design_for(config: TrainingConfig, books: int, has_texts: bool) -> Design:
    """Return the design of a kind of model, for a catalogue of some size. Its numbers were chosen on held-out books."""
    is_ensemble, is_small = config.model == "ensemble", books <= SMALL
    has_encoder = bool(config.encoder) and is_small
    networks = {NETWORK: _LINEAR if not is_ensemble else _FOR_FEW_BOOKS if is_small else _FOR_MANY_BOOKS}
    if has_encoder and config.records:  # it adds nothing to what is said of a text
        networks["encoder"] = _OF_ENCODER
    effort = 2 if is_ensemble else 1
    breadth = 2 if is_ensemble and is_small else 1  # a small catalogue's first guesses are less sure
    searches = {
        WORDS: Search(_WORD_FIELDS, 20 * effort, 3_000 if is_ensemble else 1_000, 6),
        AUTHORS: Search([_AUTHOR], 10 * effort, 20 * effort, 2),
        DEWEY: Search(_DEWEY_FIELDS, 15 * effort, 1_000 * effort, 6, "dewey", "dewey"),
        TOPICS: Search(_TOPIC_FIELDS, 15 * effort, 1_500 if is_ensemble else 500, 4, "subjects"),
        SHELF: Search(_SHELF_FIELDS, 20 * effort, 1_000 * effort, 4, "subjects", "classes"),
        MENTIONS: Search([_stems("title", 1), _stems("keywords", 1)], 8, 300 * effort, 1),
    }
    if is_ensemble:
        searches[VECTORS] = Search([], 30, 2_000, 16)
    if has_encoder:
        searches[EMBEDDINGS] = searches[SUBJECT_EMBEDDINGS] = Search([], 40, 1, 8)
    views: dict[str, TextView] = {}
    if has_texts:
        searches[TEXTS] = Search([], 30, 30_000, 3)
        views[STEMS] = TextView((1,), config.min_books, 150_000, 3_000)
        if config.ngram_order > 1:
            views[PHRASES] = TextView(tuple(range(2, config.ngram_order + 1)), config.min_books, 150_000, 3_000)
        if config.model != "forest":
            views["opening"] = TextView((1,), 2, 30_000, 400, first_words=400)  # the title page and contents, mostly
            views["style"] = TextView((1,), config.min_books, 3_000, 3_000, by_rarity=False)
    return Design(
        fields=_NETWORK_FIELDS + _CHARACTER_FIELDS if is_ensemble else _NETWORK_FIELDS,
        networks=networks,
        phrases=_PHRASES if has_encoder else [],
        searches=searches,
        exemplar_dimensions=128 if is_small else 48,
        cells=48,
        candidates={SUBCLASSES: 10, RANGES: 4 * effort, NUMBERS: 7 * effort, HEADINGS: 8 * effort * breadth},
        expanded=1 + effort * breadth,
        headings_per_subclass=1_000 if is_small else 200 * effort,
        text_views=views,
        ridges=_PENALTIES if has_texts and config.model != "forest" else {},
        ridge_headings=0 if config.model == "forest" else 300,
        keywords=40,
        reading=KeywordSpec(
            words=500,
            keywords=25,
            opening=12,
            least_known=0.25,
            of_words=1.1,
            of_keywords=0.3,
            of_opening=0.7,
            of_form=1.4,
            temperature=1.4,
        ),
        style_weights=[3.9, 5.5, 5.4, 19.5, -9.2, 0.6, 0.7, -2.0],
        form_weight=0.5,
        least_verse=0.15,
        verse_weight=8,
        forests=config.model == "forest" or config.ensemble_forests,
        network_says_classes=config.model != "forest",
        literature=_LITERATURE,
        verse=_LITERATURE + _OTHER_VERSE,
        literary_words=_LITERARY_WORDS,
        scholarly_words=_SCHOLARLY_WORDS,
        min_words_to_accept=25,
    )
