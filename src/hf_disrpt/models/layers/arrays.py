"""Between torch and numpy, in which inputs are prepared and outputs decoded."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


def as_array(scores: Tensor) -> np.ndarray:
    return scores.detach().float().cpu().numpy()


def as_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
