"""A study follows a class by its formulas, so an object must really behave as its class does."""


def check_not_overridden(given: object, known: type, but: tuple[str, ...] = ()) -> None:
    """Refuse an object that is of a `known` class, but may not behave as that class does."""
    package = known.__module__.partition(".")[0]
    if package not in ("sklearn", "imblearn", "knn"):
        raise TypeError(
            f"model has a {known.__name__} from {package}, which has taken the place of "
            "scikit-learn's and cannot be followed: fit and check the model without that patch"
        )
    added = [kind for kind in type(given).__mro__ if kind.__module__.partition(".")[0] != package]
    for owner in (given, *(kind for kind in added if kind not in known.__mro__)):
        for name in vars(owner):
            harmless = name.startswith("__") or name.endswith("_request") or name in but
            is_behaviour = callable(inherited := getattr(known, name, None)) or isinstance(
                inherited, property
            )
            if is_behaviour and not harmless:
                raise TypeError(
                    f"model has a {type(given).__name__} that overrides {name}, so it cannot be "
                    f"followed: only {known.__name__}'s own {name} can"
                )
