"""The questions of a study."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split

import infogap
import knn

from .harness import Case
from .inputs import draw

CERTIFIER_TABLE = [(k, alpha) for alpha in (0.01, 0.02, 0.05) for k in (1, 3, 5)]


def large_study(n=100_000, m=10_000):
    """A function that sets the study up."""
    X, y, _ = draw("uniform", n + m, 6, 0)
    model = knn.KNNRegressor(5, n_jobs=-1)
    return lambda: infogap.Study(model, X[:n], y[:n], X[n:], y[n:], progress=False)


def afresh(study, question, *arguments, **options):
    """A call that asks the study, which first forgets its earlier answers."""

    def ask():
        study._engine._errors.clear()
        return getattr(study, question)(*arguments, **options)

    return ask


def shared_work(name, study, largest, quality):
    alphas = np.linspace(0, largest, 50)
    yield Case(
        f"50-point curve to α = {largest}, {name}",
        lambda: study.curve(alphas),
        afresh(study, "quality", largest),
        "its dearest point",
        1 / 15,
    )
    alpha = study.robustness(quality)
    yield Case(
        f"robustness({quality}) = {alpha:.3g}, {name}",
        afresh(study, "robustness", quality),
        afresh(study, "quality", alpha),
        "that one point",
        1 / 15,
    )


def ten_times_larger():
    large, small = large_study(1_000_000, 100_000), large_study()
    return Case(
        "1,000,000 × 6 and 100,000 queries, as many candidates each",
        lambda: large().quality(0.005 / 10 ** (1 / 6)),
        lambda: small().quality(0.005),
        "a tenth of both",
        1 / 15,
    )


def classifier_table():
    for load in (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer):
        X, X_test, y, y_test = train_test_split(
            *load(return_X_y=True), test_size=0.3, random_state=0
        )
        radii = infogap.Uncertainty(test_x=np.ptp(X, axis=0))
        for k, alpha in CERTIFIER_TABLE:
            model = knn.KNNClassifier(k)
            options = {"bounds": "tight", "uncertainty": radii, "progress": False}
            yield infogap.Study(model, X, y, X_test, y_test, **options), alpha


def decisions():
    """Each question at an α where its answer is not obvious, beside one certified bound."""
    tables = {"diabetes": datasets.load_diabetes(return_X_y=True)}
    tables["clustered 5,000 × 6"] = draw("clustered", 5000, 6, 0)[:2]
    for name, (X, y) in tables.items():
        study = infogap.Study(knn.KNNRegressor(5, n_jobs=-1), X, y, progress=False)
        limit = 1.5 * study.loss(0).hi
        alpha = 1.1 * study.robustness(max_error=limit)
        questions = {
            "check": afresh(study, "check", alpha, max_error=limit),
            "limits": afresh(study, "limits", max_error=limit),
            "loosest": afresh(study, "loosest", max_error=limit),
            "improve": afresh(study, "improve", alpha),
        }
        for question, ask in questions.items():
            yield Case(f"{question}, {name}", ask, afresh(study, "loss", alpha), "one point")


def cases():
    cpu = infogap.Study(knn.KNNRegressor(5), *infogap.datasets.load_cpu(), progress=False)
    yield from shared_work("cpu", cpu, 0.1, 0.9)
    yield from shared_work("100,000 × 6", large_study()(), 0.005, 0.9)
    yield ten_times_larger()
    tight = cpu.with_bounds("tight")
    yield Case(
        "tight robustness, cpu",
        afresh(tight, "robustness", 0.9),
        afresh(cpu, "robustness", 0.9),
        "certified",
    )
    yield Case(
        "tight verdicts: iris, wine, breast cancer; 3 k × 3 α",
        lambda: [study.verdicts(alpha) for study, alpha in classifier_table()],
        lambda: [study.with_bounds("certified").verdicts(a) for study, a in classifier_table()],
        "certified",
    )
    yield Case("witness, cpu", lambda: cpu.witness(0.04), afresh(cpu, "quality", 0.04), "one point")
    yield Case(
        "most robust k of 1…30, cpu",
        lambda: cpu.most_robust_k(0.03, range(1, 31)),
        afresh(cpu, "quality", 0.03),
        "one point",
    )

    yield from decisions()


if __name__ == "__main__":  # Peak memory needs a process of its own.
    import resource

    (case := ten_times_larger()).ours()
    print(f"{case.name}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
