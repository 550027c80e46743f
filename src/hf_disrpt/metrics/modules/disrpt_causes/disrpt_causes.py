from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptCauses(evaluate_modules.CausesMetric):
    """F1 of causes whose two sides overlap gold's."""
