"""Views: the ways of turning books into matrices, with a row for each book."""

from olclassify.features.context import FieldLength, IsForeign
from olclassify.features.embeddings import Embedding, HeadingEmbedding
from olclassify.features.metadata import FieldValues, PeriodAndLanguage
from olclassify.features.terms import CharNgrams, FieldWords, FrequentStemRates, PooledTerms, TextAsTitle, TextNgrams
from olclassify.features.view import Batch, Concatenation, View

__all__ = [
    "Batch",
    "CharNgrams",
    "Concatenation",
    "Embedding",
    "FieldLength",
    "FieldValues",
    "FieldWords",
    "FrequentStemRates",
    "HeadingEmbedding",
    "IsForeign",
    "PeriodAndLanguage",
    "PooledTerms",
    "TextAsTitle",
    "TextNgrams",
    "View",
]
