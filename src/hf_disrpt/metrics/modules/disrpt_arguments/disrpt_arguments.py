from hf_disrpt.metrics import evaluate_modules


class DisrptArguments(evaluate_modules.ArgumentsMetric):
    """F1 of explicit connectives together with both arguments and the sense."""
