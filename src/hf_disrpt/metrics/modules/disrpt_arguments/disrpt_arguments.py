from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptArguments(evaluate_modules.ArgumentsMetric):
    """F1 of explicit connectives together with both arguments and the sense."""
