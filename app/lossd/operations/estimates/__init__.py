"""The estimates: of a distribution's parameters, a regression's coefficients and a calibration."""

from lossd.operations.estimates.bernoulli import Bernoulli
from lossd.operations.estimates.calibration import Calibration
from lossd.operations.estimates.categorical import Categorical
from lossd.operations.estimates.gaussian import Gaussian
from lossd.operations.estimates.regression import LinearRegression, LogisticRegression

ESTIMATES = (Bernoulli, Categorical, Gaussian, LogisticRegression, LinearRegression, Calibration)
