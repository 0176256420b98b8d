"""The words by which people and their tools name columns."""

import re

Words = frozenset[str]

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_COMPOUND = re.compile(r"\b(log) (?=p\b|prob|odds|lik)|\b(y|p) (?=hat\b)|\b(same) (?=top\b)")


def words_in(name: str) -> tuple[str, ...]:
    """`logProb_v2` has the words logprob, v and 2."""
    spaced = " ".join(_WORD.findall(_HUMP.sub(" ", name))).casefold()
    return tuple(_COMPOUND.sub(r"\1\2\3", spaced).split())


def _words(text: str) -> Words:
    return frozenset(text.split())


TRUTH = _words("true truth actual actuals gold observed obs gt ytrue groundtruth")
LABEL = TRUTH | _words("label labels target targets y")
WEAK_LABEL = _words("class outcome response result category")
"""Features go by these names too."""
FILLER = _words("id idx name value values test val valid eval is ground the of")

PREDICTED = _words(
    "pred preds predict predicted prediction predictions yhat hat ypred forecast forecasts fcst "
    "fitted estimate estimated guess argmax"
)
PROBABILITY = _words("p pr prob probs proba probas probability probabilities phat yprob")
LOGIT = _words("logit logits logodds")
WEAK_LOGIT = _words("z margin")
SCORE = _words("score scores output")
LOG_PROBABILITY = _words("lp logp logps logprob logprobs logprobability logprobabilities")
LOG_LIKELIHOOD = _words("ll loglik loglikelihood loglikelihoods")
ANY_SCORE = PREDICTED | PROBABILITY | LOGIT | WEAK_LOGIT | SCORE | LOG_PROBABILITY

VERSION = _words("v ver version m model run seed fold epoch exp trial")
MODEL = VERSION | _words(
    "old new baseline champion challenger candidate calibrated ensemble oof clf classifier logreg "
    "logistic lr glm linear ridge lasso rf forest tree xgb xgboost lgb lgbm lightgbm catboost gbm "
    "gbdt svm knn nb bayes mlp nn cnn lstm bert roberta resnet arima autoarima ets autoets "
    "prophet naive"
)
NOT_A_SCORE = _words(
    "pvalue pval value std sd se var lower upper lo hi ci err error residual resid diff delta "
    "weight max min top threshold cutoff loss rank entropy quantile percentile cum cumulative "
    "shap date time id"
)
"""Beside a score's word, these name something derived from scores, or about them."""

POSITIVE = _words("1 true t yes y pos positive")
NEGATIVE = _words("0 false f no n neg negative not non")

ID = _words("id uuid key")
GROUP = _words("group groups segment slice cohort")
WEIGHT = _words("weight weights w")
