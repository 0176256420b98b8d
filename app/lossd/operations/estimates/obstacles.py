"""What to tell a caller whose regression has no fit."""

from lossd.errors import InvalidError
from lossd.kernel.estimates.fit import NoFitError, Obstacle

_CAUSES = {
    Obstacle.TOO_FEW_RECORDS: (
        "there are fewer records with weight than parameters, so no unique MLE "
        "exists; send more records, or {prior}"
    ),
    Obstacle.CONSTANT_FEATURE: (
        "counting the features from 0, column {feature} is constant, so it is collinear with the "
        "intercept and no unique MLE exists; drop the column, set `fit_intercept` to false, or "
        "send {prior}"
    ),
    Obstacle.ZERO_FEATURE: (
        "counting the features from 0, column {feature} is all 0, so any coefficient fits it; "
        "drop the column, or send {prior}"
    ),
    Obstacle.COLLINEAR_FEATURE: (
        "counting the features from 0, column {feature} is collinear with the columns before it "
        "and any intercept, so no unique fit exists within rounding; drop the column, or send "
        "{prior}"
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
    prior = (
        "a `prior` with a smaller `std`"
        if has_prior
        else "a `prior`, with a `std` such as 1"
    )
    detail = _CAUSES[error.obstacle].format(feature=error.feature, prior=prior)
    return InvalidError(detail, "labels" if error.obstacle is Obstacle.ONE_CLASS else "features")
