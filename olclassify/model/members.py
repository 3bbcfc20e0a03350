"""The views and members that new models are made of. To try another, add it here."""

from olclassify.estimators import (
    KNN,
    MLP,
    Centroid,
    Forests,
    LabelTextSimilarity,
    LinearSVM,
    LocalRidge,
    Ridge,
    StandardisedRidge,
    WeightedKNN,
    WhitenedCentroid,
)
from olclassify.features import (
    CharNgrams,
    Concatenation,
    Embedding,
    FieldLength,
    FieldValues,
    FieldWords,
    FrequentStemRates,
    HeadingEmbedding,
    IsForeign,
    PeriodAndLanguage,
    PooledTerms,
    TextAsTitle,
    TextNgrams,
    View,
)
from olclassify.model.config import TrainingConfig
from olclassify.model.labels import HEADINGS, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.spec import CLASS_CONTEXT, HEADING_CONTEXT, PHRASES, STEMS, TITLE_WORDS, Member

_CLASSES = [SUBCLASSES, RANGES, NUMBERS]
_MAX_ENCODED = 120_000  # records; more would cost time and memory, and add little


def views_for(config: TrainingConfig) -> dict[str, View]:
    """Return every view by name. The weights in a concatenation were chosen on held-out records."""
    longer = list(range(2, config.ngram_order + 1))
    of_texts = {
        STEMS: TextNgrams(min_docs=config.min_books),
        PHRASES: TextNgrams(orders=longer, min_docs=config.min_books, max_terms=150_000),
        "ngrams": Concatenation({STEMS: 1, PHRASES: 1}),
        "opening": TextNgrams(first_words=400, min_docs=2, max_terms=30_000),  # the title page and contents, mostly
        "frequent_stem_rates": FrequentStemRates(stems=STEMS),
        "text_as_title": TextAsTitle(words=TITLE_WORDS, ngrams=[STEMS, PHRASES]),
        "keyword_embedding": Embedding(fields=["keywords"], stems=STEMS),
        "title_keyword_embedding": Embedding(fields=["title", "keywords"], stems=STEMS),
    }
    of_fields = {
        TITLE_WORDS: FieldWords(fields={"title": 1, "other_titles": 1}, order=2, max_terms=200_000),
        "title_chars": CharNgrams(fields=["title"], size=5, min_docs=3, max_terms=120_000),
        "description_words": FieldWords(fields={"description": 1, "contents": 1, "series": 1}, max_terms=50_000),
        "subject_words": FieldWords(fields={"subjects": 1}, max_terms=50_000),
        "subjects": FieldValues(fields=["subjects"], mark_first=True),
        "dewey": FieldValues(fields=["dewey"], max_terms=50_000),
        "classes": FieldValues(fields=["classes"], max_terms=50_000),
        "authors": FieldValues(fields=["authors"], min_docs=2),
        "author_chars": CharNgrams(fields=["authors"], min_docs=3, max_terms=40_000),
        "every_author": FieldValues(fields=["authors"], min_docs=1, max_terms=2_000_000),
        "imprint": FieldValues(fields=["publishers", "series", "isbns"], max_terms=60_000),
        "period_and_language": PeriodAndLanguage(),
        "title_embedding": Embedding(fields=["title", "description"]),
        "heading_embedding": HeadingEmbedding(),
        "is_foreign": IsForeign(),
        **{
            f"{name}_length": FieldLength(field=name)
            for name in ("title", "description", "subjects", "dewey", "classes")
        },
    }
    words = {TITLE_WORDS: 0.7, "description_words": 0.4, "dewey": 0.8, "authors": 0.4}
    record = {**words, "subject_words": 0.6, "subjects": 0.6, "imprint": 0.4}
    topic = {**words, "dewey": 0.4, "authors": 0.25, "classes": 0.6}
    context = dict.fromkeys(["title_length", "description_length", "dewey_length", "is_foreign"], 1.0)
    of_records = {
        "record": Concatenation({**record, "title_chars": 0.7, "period_and_language": 0.25}),
        "record_to_match": Concatenation({**record, "title_chars": 0.5}, normalize=True),
        "pooled_words": PooledTerms({TITLE_WORDS: 1, "subject_words": 1, "description_words": 0.5, "dewey": 0.7}),
        "topic": Concatenation(topic, normalize=True),
        "topic_chars": Concatenation({**topic, "title_chars": 0.6, "imprint": 0.25}, normalize=True),
        "subjects_and_dewey": Concatenation({"subjects": 1, "subject_words": 1, "dewey": 1}, normalize=True),
        "credits": Concatenation({"author_chars": 1, "period_and_language": 0.3}),  # a name hints at a literature
        "dated_embedding": Concatenation({"title_embedding": 1, "period_and_language": 0.25}, normalize=True),
        "record_vector": Concatenation({"title_embedding": 1, "heading_embedding": 1, "period_and_language": 0.2}),
        CLASS_CONTEXT: Concatenation({**context, "subjects_length": 1}),
        HEADING_CONTEXT: Concatenation({**context, "classes_length": 1}),
    }
    return {**of_texts, **of_fields, **of_records}


def members_for(config: TrainingConfig, has_texts: bool) -> list[Member]:
    """Return the members of a kind of model."""
    members = _for_texts(config) if has_texts else []
    if config.learns_from_records:
        members += _for_records(has_texts)
    if config.model == "ensemble" and (config.records or not has_texts):
        members += _MORE_FOR_RECORDS
    if config.model == "ensemble" and config.encoder:
        members += _with_encoder(has_texts, config.records)
    return members


def _for_texts(config: TrainingConfig) -> list[Member]:
    members = [
        Member("text_knn", KNN(30, sharpness=20), STEMS, [RANGES, NUMBERS, HEADINGS]),
        Member("text_heading_centroid", Centroid(kept=30, terms=100), STEMS, [HEADINGS]),
    ]
    if config.model == "forest" or (config.model == "ensemble" and config.ensemble_forests):
        forests = Forests("", config.trees, config.selector, config.node_features, config.min_books)
        members += [
            Member("forests", forests, "ngrams", [SUBCLASSES]),
            Member("range_forests", forests, "ngrams", [RANGES]),
        ]
    if config.model != "forest":
        members += [
            Member("stem_ridge", Ridge(0.3), STEMS, [SUBCLASSES]),
            Member("stem_heading_ridge", Ridge(0.3, max_labels=100), STEMS, [HEADINGS]),
            Member("opening_ridge", Ridge(0.5), "opening", [SUBCLASSES]),
            Member("style_ridge", StandardisedRidge(0.5), "frequent_stem_rates", [SUBCLASSES]),
        ]
    if config.model != "forest" and config.ngram_order > 1:
        members.append(Member("phrase_ridge", Ridge(0.5), PHRASES, [SUBCLASSES]))
    return members


def _for_records(has_texts: bool) -> list[Member]:
    as_title = ["text_as_title"] if has_texts else []
    members = [
        Member("record_svm", LinearSVM(), "record", [SUBCLASSES], masked=True),
        Member("record_knn", WeightedKNN(80, sharpness=10, postings=300), "record_to_match", _CLASSES),
        Member("author_knn", KNN(20, sharpness=3, postings=40), "every_author", [*_CLASSES, HEADINGS]),
        Member("dewey_knn", KNN(40, sharpness=10, postings=200), "dewey", [*_CLASSES, HEADINGS]),
        Member("class_knn", KNN(40, sharpness=8, postings=200), "classes", [HEADINGS]),
        Member("pooled_centroid", Centroid(kept=40, terms=80, postings=150), "pooled_words", _CLASSES[::-1]),
        Member("topic_knn", KNN(60, sharpness=10, postings=400), "topic", [HEADINGS]),
        Member("topic_ridge", Ridge(1.0, max_labels=100, steps=5), "topic", [HEADINGS], masked=True),
        Member("title_mentions", LabelTextSimilarity(kept=30), TITLE_WORDS, [HEADINGS], as_title),
    ]
    if has_texts:
        members += [
            Member("title_ridge", Ridge(1.0, steps=6), TITLE_WORDS, [SUBCLASSES], as_title),
            Member("title_knn", KNN(50, sharpness=10), TITLE_WORDS, [*_CLASSES, HEADINGS], as_title),
        ]
    return members


_MORE_FOR_RECORDS = [  # together they add a point for records and nothing for texts, and double the time
    Member("record_ridge", Ridge(1.2, steps=3), "record", [SUBCLASSES], masked=True),
    Member("credits_ridge", Ridge(1.5, steps=4), "credits", [SUBCLASSES]),
    Member("subject_ridge", Ridge(1.0, steps=5), "subjects_and_dewey", [SUBCLASSES]),
    Member("subject_knn", KNN(50, sharpness=8, postings=300), "subjects_and_dewey", _CLASSES),
    Member("number_centroid", Centroid(kept=40, terms=150, postings=120), "record_to_match", _CLASSES[::-1]),
    Member("range_centroid", Centroid(kept=60, postings=120), "record_to_match", [RANGES, SUBCLASSES]),
    Member("topic_chars_knn", WeightedKNN(60, sharpness=10, postings=300), "topic_chars", [HEADINGS]),
    Member("topic_centroid", Centroid(kept=30, terms=60, postings=100), "topic", [HEADINGS]),
]


def _with_encoder(has_texts: bool, records: bool) -> list[Member]:
    keywords = ["title_keyword_embedding", "keyword_embedding"] if has_texts else []

    def member(name: str, estimator: object, view: str, label_types: list[str]) -> Member:
        return Member(name, estimator, view, label_types, keywords * (view == "title_embedding"), True, _MAX_ENCODED)

    members = [member("title_mlp", MLP(384), "title_embedding", [SUBCLASSES])] if has_texts else []
    members.append(member("embedding_knn", KNN(60, sharpness=20), "title_embedding", [*_CLASSES, HEADINGS]))
    if records or not has_texts:
        members += [
            member("record_mlp", MLP(256, passes=5), "record_vector", [SUBCLASSES]),
            member("local_ridge", LocalRidge(100), "dated_embedding", [RANGES, SUBCLASSES]),
            member("whitened_centroid", WhitenedCentroid(), "dated_embedding", [RANGES, SUBCLASSES]),
        ]
    else:
        members.append(member("embedding_range_centroid", Centroid(kept=100), "title_embedding", [RANGES, SUBCLASSES]))
    headings = Centroid(kept=30, max_labels=5_000)
    return [*members, member("embedding_heading_centroid", headings, "title_embedding", [HEADINGS])]
