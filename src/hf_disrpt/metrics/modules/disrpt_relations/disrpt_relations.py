from hf_disrpt.metrics import evaluate_modules


class DisrptRelations(evaluate_modules.RelationsMetric):
    """The official DISRPT measure for relations."""
