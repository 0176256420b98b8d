"""Reports that compare models on the same records."""

from lossd.operations.evaluations.binary import EvaluateBinary
from lossd.operations.evaluations.categorical import EvaluateCategorical
from lossd.operations.evaluations.completions import EvaluateCompletions
from lossd.operations.evaluations.documents import EvaluateDocuments
from lossd.operations.evaluations.merge import MergeReports
from lossd.operations.evaluations.regression import EvaluateRegression
from lossd.operations.evaluations.tokens import EvaluateTokens

EVALUATIONS = (
    EvaluateBinary,
    EvaluateCategorical,
    EvaluateRegression,
    EvaluateTokens,
    EvaluateDocuments,
    EvaluateCompletions,
    MergeReports,
)
