from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptConnectives(evaluate_modules.ConnectivesMetric):
    """The official DISRPT measure for connectives."""
