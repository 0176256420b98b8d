"""What to tell a caller whose data has no fit."""

from lossd.errors import InvalidError
from lossd.inputs.flaws import index_of
from lossd.inputs.records import Shape
from lossd.kernel.estimates.fit import NoFitError, Obstacle

_REGRESSION_CAUSES = {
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

_ALL_EQUAL = "are the same for every record that counts, so no slope can be told from the intercept"
_CALIBRATION_CAUSES = {
    Obstacle.TOO_FEW_RECORDS: "have one record that counts, and a slope and intercept need more",
    Obstacle.CONSTANT_FEATURE: _ALL_EQUAL,
    Obstacle.COLLINEAR_FEATURE: _ALL_EQUAL,
    Obstacle.ONE_CLASS: (
        "are all of one class, leaving aside records that are certain and right, so the intercept "
        "grows without end; send records of both classes"
    ),
    Obstacle.SEPARABLE: (
        "separate the classes perfectly, but for any ties, so more confidence is always likelier "
        "and no fit exists; send more records, from data that the model was not trained on"
    ),
    Obstacle.IMPOSSIBLE_LABEL: (
        "rules out its own label, so the cost is infinite under every scaling; check the label and "
        "any mask, or give the record a weight of 0"
    ),
    Obstacle.NO_SIGNAL: (
        "favour the labels no more than a blind guess does, so less confidence is always likelier "
        "and no fit exists; check that the labels match the classes' order and the rows"
    ),
    Obstacle.NOT_CONVERGED: (
        "gave a fit that did not converge: they separate the classes or nearly so, or a few are "
        "vastly larger than the rest"
    ),
    Obstacle.OUT_OF_RANGE: (
        "give a fit past the range of float64; bring them and any weights to scales nearer 1"
    ),
}


def explain_regression(error: NoFitError, has_prior: bool) -> InvalidError:
    prior = "a `prior` with a smaller `std`" if has_prior else "a `prior`, with a `std` such as 1"
    detail = _REGRESSION_CAUSES[error.obstacle].format(feature=error.index, prior=prior)
    return InvalidError(detail, "labels" if error.obstacle is Obstacle.ONE_CLASS else "features")


def explain_calibration(error: NoFitError, field: str, records: Shape) -> InvalidError:
    """`field` is the one that holds the scores."""
    detail = _CALIBRATION_CAUSES[error.obstacle]
    if error.obstacle is Obstacle.IMPOSSIBLE_LABEL and error.index is not None:
        return InvalidError(detail, field, *index_of(error.index, records))
    return InvalidError(detail, "labels" if error.obstacle is Obstacle.ONE_CLASS else field)
