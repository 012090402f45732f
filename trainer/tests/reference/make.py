"""Writes case.json: an invented data set, and what scikit-learn and XGBoost make of it."""

import json
from pathlib import Path

import numpy as np
import sklearn
import xgboost
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

random = np.random.default_rng(5)
x = random.normal(size=(190, 4)).round(3)
y = x[:, 0] + x[:, 1] * x[:, 2] + 0.4 * random.normal(size=len(x)) > 0.2
rows, labels, tests = x[:150], y[:150], x[150:]

boosting = xgboost.XGBClassifier(
    max_depth=6, learning_rate=0.1, n_estimators=100, tree_method="exact", base_score=0.5
)
forest = RandomForestClassifier(max_depth=5, n_estimators=50, random_state=0)
members = [("boosting", boosting), ("forest", forest)]
# devmap's folds: each class is dealt round five in turn.
folds = PredefinedSplit(np.where(labels, labels.cumsum() - 1, (~labels).cumsum() - 1) % 5)
models = {
    "boosting": boosting,
    "random forest": forest,
    "AdaBoost": AdaBoostClassifier(random_state=0),
    "naive Bayes": GaussianNB(),
    "logistic regression": LogisticRegression(tol=1e-10),
    "stack": StackingClassifier(members, AdaBoostClassifier(random_state=0), cv=folds),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
}
answers = {name: m.fit(rows, labels).predict_proba(tests)[:, 1] for name, m in models.items()}
answers["SVM"] = 1 / (1 + np.exp(-SVC(tol=1e-6).fit(rows, labels).decision_function(tests)))
case = {
    "made_with": f"scikit-learn {sklearn.__version__}, XGBoost {xgboost.__version__}",
    "rows": rows.ravel().tolist(),
    "labels": labels.tolist(),
    "tests": tests.ravel().tolist(),
    "answers": {name: p.astype(float).round(6).tolist() for name, p in answers.items()},
}
Path(__file__).with_name("case.json").write_text(json.dumps(case) + "\n")
