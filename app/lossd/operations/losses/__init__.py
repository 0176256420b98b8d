"""The losses. To add one, declare it beside its kind, and list it here."""

from lossd.operations.losses import binary, categorical, regression
from lossd.operations.losses.base import LossRequest
from lossd.operations.losses.regression_loss import RegressionLoss

LOSSES: tuple[type[LossRequest], ...] = (
    binary.BinaryCrossEntropy,
    categorical.CategoricalCrossEntropy,
    binary.Brier,
    binary.Focal,
    binary.Hinge,
    regression.SquaredError,
    regression.AbsoluteError,
    regression.Huber,
    regression.LogCosh,
    regression.Pinball,
    regression.GaussianNll,
    regression.GaussianCrps,
    regression.PoissonNll,
    regression.TweedieDeviance,
)

REGRESSION_LOSSES: dict[str, type[RegressionLoss]] = {
    loss.path.rpartition("/")[2]: loss for loss in LOSSES if issubclass(loss, RegressionLoss)
}
