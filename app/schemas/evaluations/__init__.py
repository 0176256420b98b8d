"""Reports that compare models on the same records."""

from app.schemas.evaluations.classifiers import EvaluateBinary, EvaluateCategorical
from app.schemas.evaluations.tokens import EvaluateTokens

EVALUATIONS = (EvaluateBinary, EvaluateCategorical, EvaluateTokens)
