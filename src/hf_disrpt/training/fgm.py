"""The Fast Gradient Method, on the output of embedding tables.

The output is perturbed rather than the table, because a frozen table has no gradient. Each encoder
input gets its own norm, so the perturbation does not depend on what else is in the batch.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional


def adversarial_step(
    step: Callable[[], Tensor], embeddings: Sequence[nn.Module], epsilon: float
) -> Tensor:
    """Run `step` (forward and backward) as it is, then perturbed. Returns the first loss."""
    probes: list[Tensor] = []

    def probe(output: Tensor) -> Tensor:
        probes.append(torch.zeros_like(output, requires_grad=True))
        return probes[-1]

    with _adding(probe, embeddings):
        loss = step()
    gradients = [probe.grad for probe in probes if probe.grad is not None]
    if not gradients or len(gradients) < len(probes):
        raise RuntimeError("FGM found no gradient at the model's input embeddings.")
    directions = (_unit_rows(gradient) for gradient in gradients)
    with _adding(lambda output: (epsilon * next(directions)).to(output.dtype), embeddings):
        step()
    return loss


def _unit_rows(gradient: Tensor) -> Tensor:
    # With fp16 loss scaling a gradient may overflow. The optimiser then skips the step.
    finite = gradient.float().nan_to_num(0.0, 0.0, 0.0)
    return functional.normalize(finite.flatten(1), eps=1e-30).view_as(gradient)


@contextmanager
def _adding(change: Callable[[Tensor], Tensor], modules: Sequence[nn.Module]) -> Iterator[None]:
    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(lambda _, __, x: x + change(x)))
        yield
