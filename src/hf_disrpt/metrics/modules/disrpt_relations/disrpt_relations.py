from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptRelations(evaluate_modules.RelationsMetric):
    """The official DISRPT measure for relations."""
