"""GeneticSelector beside sklearn-genetic-opt: 5 folds, population 50, 50 generations, 70% of the rows to train on."""

import argparse
import random
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from noisenap_analysis.search.workers import run_jobs
from noisenap_analysis.selectors import GeneticSelector
from noisenap_analysis.studies.selectors import read_tables

UCI = Path(__file__).parents[2] / "shared/data/uci"
CLASSIFIERS = {
    "5-NN": KNeighborsClassifier(5),
    "bayes": GaussianNB(),
    "logistic": LogisticRegression(),
    "tree": DecisionTreeClassifier(random_state=0),
}
# The slowest first, so that the workers end together.
CASES = [
    "ionosphere:5-NN",
    "ionosphere:bayes",
    "breast:5-NN",
    "glass:5-NN",
    "saheart:5-NN",
    "breast:bayes",
    "glass:tree",
]
SPLITS = 3


def compare(features: Any, labels: Any, classifier: Any, split: int) -> list[tuple[float, float, int]]:
    """CPU seconds, held-out accuracy and features kept: the peer's, then ours."""
    from sklearn_genetic import GAFeatureSelectionCV  # pyright: ignore[reportMissingImports]

    GeneticSelector(generations=0).fit(features, labels)  # loads the compiled code, as importing loads the peer's
    train, test = train_test_split(np.arange(len(labels)), train_size=0.7, stratify=labels, random_state=split)
    x: Any = StandardScaler().fit(features[train]).transform(features)
    random.seed(split)
    np.random.seed(split)
    peer = GAFeatureSelectionCV(clone(classifier), cv=5, population_size=50, generations=50, verbose=False)
    figures = []
    for selector in (peer, GeneticSelector(classifier, cv=5, population=50, generations=50, random_state=split)):
        started = time.process_time()
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            mask = selector.fit(x[train], labels[train]).support_
        seconds = time.process_time() - started
        model: Any = clone(classifier)
        accuracy = model.fit(x[train][:, mask], labels[train]).score(x[test][:, mask], labels[test])
        figures.append((seconds, accuracy, mask.sum()))
    return figures


def main() -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"SET:CLASSIFIER, of {', '.join(CLASSIFIERS)}")
    parser.add_argument("--splits", type=int, default=SPLITS)
    parser.add_argument("--workers", type=int, default=-1, help="each comparison runs on one thread")
    options = parser.parse_args()
    if not UCI.exists():
        print(f"Skipped: {UCI} is not here.")
        return
    tables, started = read_tables([UCI]), time.perf_counter()
    cases = [case.split(":") for case in options.cases]
    jobs = [
        (tables[name].features, tables[name].labels, CLASSIFIERS[classifier], split)
        for name, classifier in cases
        for split in range(options.splits)
    ]
    means = np.reshape(run_jobs(compare, jobs, options.workers), (len(cases), options.splits, 2, 3)).mean(axis=1)
    print(f"Means over {options.splits} splits; each pair is sklearn-genetic-opt / noisenap.\n")
    print("| Set | Classifier | CPU s | Held-out accuracy | Features | Speed |\n|---|---|---|---|---|---|")
    for (name, classifier), figures in zip(cases, means, strict=True):
        print(row(name, classifier, figures))
    compiled = np.array([classifier == "5-NN" for _, classifier in cases])
    for group, among in (("5-NN", compiled), ("others", ~compiled)):
        if among.any():
            print(row("**Mean**", group, means[among].mean(axis=0)))
    print(f"\nThe comparison took {time.perf_counter() - started:.0f} s.")


def row(name: str, classifier: str, figures: Any) -> str:
    (peer_s, peer_right, peer_kept), (our_s, our_right, our_kept) = figures
    return (
        f"| {name} | {classifier} | {peer_s:.1f} / {our_s:.2f} | {peer_right:.1%} / {our_right:.1%} "
        f"| {peer_kept:.1f} / {our_kept:.1f} | {peer_s / our_s:.1f}x |"
    )


if __name__ == "__main__":
    main()
