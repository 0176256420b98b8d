"""Reports that compare models on the same records."""

from app.schemas.evaluations.requests import EvaluateBinary, EvaluateCategorical, EvaluateTokens

EVALUATIONS = (EvaluateBinary, EvaluateCategorical, EvaluateTokens)
