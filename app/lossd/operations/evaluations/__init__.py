"""Reports that compare models on the same records."""

from lossd.operations.evaluations.classifiers import EvaluateBinary, EvaluateCategorical
from lossd.operations.evaluations.tokens import EvaluateTokens

EVALUATIONS = (EvaluateBinary, EvaluateCategorical, EvaluateTokens)
