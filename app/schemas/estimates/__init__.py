"""The estimates: of a distribution's parameters, and of a regression's coefficients."""

from app.schemas.estimates.bernoulli import Bernoulli
from app.schemas.estimates.categorical import Categorical
from app.schemas.estimates.gaussian import Gaussian
from app.schemas.estimates.regression import LinearRegression, LogisticRegression

ESTIMATES = (Bernoulli, Categorical, Gaussian, LogisticRegression, LinearRegression)
