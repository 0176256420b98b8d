"""What the requests for a report on classifiers share."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from lossd.inputs.arrays import WHOLE, Number
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.losses.scoring import unweighted
from lossd.kernel.losses.terms import Loss
from lossd.operations.evaluations.answers import ModelReport, Report
from lossd.operations.evaluations.base import Evaluation
from lossd.operations.losses.classification import DEFAULT_EPSILON, Epsilon
from lossd.operations.operation import described
from lossd.reports.accumulators.base import Average
from lossd.reports.batch import Clipping
from lossd.reports.records import Records
from lossd.reports.sections.calibration import MOST_BINS
from lossd.reports.view import Options


@described
class CalibrationBin(TypedDict):
    low: float
    """The bin's lower edge, which it includes."""
    high: float
    """The bin's upper edge, which only the last bin includes."""
    count: int
    """The bin's records."""
    predicted: float
    """Their mean probability: of the positive class, or of the top label."""
    observed: float
    """How often that class was the label."""


@described
class ClassReport(TypedDict):
    count: int
    """The records of this class, or that have this label."""
    cost: Number
    """Their weighted mean loss."""
    recall: NotRequired[float]
    """For categorical, how often this class was the likeliest when it was the label."""
    auc: NotRequired[float]
    """For a label of multi-label data, or either of two classes: the area under the ROC curve."""


@described
class ClassifierFigures(ModelReport):
    clipped: int
    """The records whose loss `epsilon` changed."""
    unclipped_cost: NotRequired[Number]
    """The cost with no floor, whenever `clipped` is not 0."""
    brier: float
    """The mean squared error of the probabilities; for categorical, summed over classes."""
    accuracy: float
    """How often the likeliest class was the label. Ties go to the first class."""
    auc: NotRequired[float]
    """With two classes that both occur, the area under the ROC curve."""
    ece: float
    """The expected calibration error: the mean gap between `predicted` and `observed`."""
    expected_ece: float
    """About the `ece` that a perfectly calibrated model would score by chance."""
    calibration: list[CalibrationBin]
    """The reliability diagram's bins that are not empty."""
    classes: NotRequired[dict[str, ClassReport]]
    """Each class that occurs, or each label of multi-label data, up to `max_groups`."""


@described
class ClassifierReport(Report):
    baseline_cost: NotRequired[float]
    """The cost of always predicting the labels' frequencies."""
    baseline_accuracy: NotRequired[float]
    """The accuracy of always predicting the commonest class."""
    classes_omitted: NotRequired[int]
    """With `classes` in the models' figures, how many were beyond `max_groups`."""


class ClassifierEvaluation(Evaluation):
    score_fields = ("logits", "probabilities")

    bins: Annotated[int, Field(ge=1, le=MOST_BINS), WHOLE] = 10
    """The number of calibration bins."""
    binning: Literal["width", "mass"] = "width"
    """Whether the calibration bins are of equal width, or hold equal weight."""
    epsilon: Epsilon = DEFAULT_EPSILON
    skip_unlabelled: bool = False
    """Leave out the records whose label is empty, and count them in `skipped`."""

    def _options(self, **others: Any) -> Options:
        names = ("bins", "binning", "epsilon", "skip_unlabelled")
        return super()._options(**{name: getattr(self, name) for name in names}, **others)

    def _losses(
        self, records: Records, with_floor: Callable[[float], Loss], labels: Array, scores: Array
    ) -> tuple[Floats, Clipping]:
        """The losses of `records`, from the labels and scores of all that were sent."""
        terms = unweighted(with_floor(self.epsilon), (labels, scores), (), self.unit)
        losses = exact = records.select(terms.losses)
        clipped = np.flatnonzero([] if terms.clipped is None else records.select(terms.clipped))
        if clipped.size:
            rows, exact = records.places(clipped), losses.copy()
            unclipped = with_floor(0.0), (labels[rows], scores[rows])
            exact[clipped] = unweighted(*unclipped, (), self.unit).losses
        count = clipped.size if records.frequencies is None else records.frequencies[clipped].sum()
        return losses, Clipping(float(count), Average.of(exact, records.weights))
