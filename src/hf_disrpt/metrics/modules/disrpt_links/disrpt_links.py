from hf_disrpt.metrics import evaluate_modules  # From: PATH/TO/hf-disrpt


class DisrptLinks(evaluate_modules.LinksMetric):
    """F1 of the links between discourse units, with and without their labels."""
