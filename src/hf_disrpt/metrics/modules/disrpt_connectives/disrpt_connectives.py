from hf_disrpt.metrics import evaluate_modules


class DisrptConnectives(evaluate_modules.ConnectivesMetric):
    """The official DISRPT measure for connectives."""
