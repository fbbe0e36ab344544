"""Tune a classifier on labelled images: python grid_search.py DATA"""

import sys

from sklearn.model_selection import GridSearchCV, GroupKFold, KFold

import fastpose
from fastpose.datasets import load_dataset, with_found_faces

data = with_found_faces(load_dataset(sys.argv[1]))
search = GridSearchCV(
    fastpose.CorrelationFilterClassifier(),
    {"sigma": [0.75, 1.25], "lambda1": [0.25, 0.5]},
    cv=KFold(3, shuffle=True, random_state=0) if data.people is None else GroupKFold(3),
)
search.fit(data.classifier_crops(), data.labels, groups=data.people)
print(f"{search.best_score_:.2f} exact with {search.best_params_}")
