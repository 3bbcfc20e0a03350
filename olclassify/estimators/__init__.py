"""Estimators: what learns to score labels from one view."""

from olclassify.estimators.base import Estimator, LabelInfo, Split
from olclassify.estimators.centroid import Centroid, LabelTextSimilarity, WhitenedCentroid
from olclassify.estimators.forest import Forests
from olclassify.estimators.knn import KNN, WeightedKNN
from olclassify.estimators.local_ridge import LocalRidge
from olclassify.estimators.mlp import MLP
from olclassify.estimators.ridge import Ridge, StandardisedRidge
from olclassify.estimators.svm import LinearSVM

__all__ = [
    "KNN",
    "MLP",
    "Centroid",
    "Estimator",
    "Forests",
    "LabelInfo",
    "LabelTextSimilarity",
    "LinearSVM",
    "LocalRidge",
    "Ridge",
    "Split",
    "StandardisedRidge",
    "WeightedKNN",
    "WhitenedCentroid",
]
