from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptTransitions(evaluate_modules.TransitionsMetric):
    """F1 of the kinds and senses between transitions."""
