from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptConnectives(evaluate_modules.TagMetric):
    """The official DISRPT measure for connectives."""

    task = "connectives"
