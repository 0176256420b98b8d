"""What to tell a caller whose regression has no fit."""

from lossd.errors import InvalidError
from lossd.kernel.estimates.fit import NoFitError, Obstacle

_CAUSES = {
    Obstacle.TOO_FEW_RECORDS: (
        "there are fewer records with weight than coefficients and intercept, so no unique MLE "
        "exists; send more records, or {prior}"
    ),
    Obstacle.CONSTANT_FEATURE: (
        "column {feature} is constant, so it is collinear with the intercept, which is always "
        "fitted, and no unique MLE exists; drop the column, or send {prior}"
    ),
    Obstacle.COLLINEAR_FEATURE: (
        "column {feature} is collinear with the intercept and the columns before it, so no unique "
        "fit exists within rounding; drop the column, or send {prior}"
    ),
    Obstacle.ONE_CLASS: (
        "are all of one class, so the intercept grows without end and no fit exists. A `prior` "
        "does not hold the intercept; send records of both classes, with weights above 0"
    ),
    Obstacle.SEPARABLE: (
        "the classes are separable, perhaps with ties on the boundary, so the coefficients grow "
        "without end and no MLE exists; send {prior}"
    ),
    Obstacle.NOT_CONVERGED: (
        "the fit did not converge: the classes are separable or nearly so, or the features nearly "
        "collinear; send {prior}"
    ),
    Obstacle.OUT_OF_RANGE: (
        "the fit passes the range of float64; bring the features, labels, weights and any `prior` "
        "to scales nearer 1"
    ),
}


def explain(error: NoFitError, has_prior: bool) -> InvalidError:
    prior = "a `prior` with a smaller `std`" if has_prior else 'a `prior`, such as {"std": 1}'
    detail = _CAUSES[error.obstacle].format(feature=error.feature, prior=prior)
    return InvalidError(detail, "labels" if error.obstacle is Obstacle.ONE_CLASS else "features")
