from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptArguments(evaluate_modules.ParseMetric):
    """F1 of explicit connectives together with both arguments and the sense."""

    task = "arguments"
