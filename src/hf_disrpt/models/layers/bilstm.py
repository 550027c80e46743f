"""Running a BiLSTM over rows of any length."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from ...inference.batching import cut_windows

_MAX_STEPS = 60_000  # cuDNN refuses more than 65,535
_OVERLAP = 1_000  # far more than an LSTM remembers


def read_both_ways(lstm: nn.LSTM, rows: Tensor, mask: Tensor) -> Tensor:
    """A BiLSTM's states for padded rows (rows, steps, width), as if each were alone."""
    if torch.compiler.is_exporting():
        return _as_onnx_operator(lstm, rows, mask)
    with torch.autocast(rows.device.type, enabled=False):
        rows = rows.to(next(lstm.parameters()).dtype)
        if mask.shape[1] > _MAX_STEPS:
            alone = [_in_windows(lstm, row[own]) for row, own in zip(rows, mask, strict=True)]
            return pad_sequence(alone, batch_first=True)
        if mask.all():
            return lstm(rows)[0]
        if not rows.is_cpu:
            packed = pack_padded_sequence(rows, mask.sum(1).cpu(), True, enforce_sorted=False)
            return pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]
        # Packed sequences miss the fast CPU kernel. So each backward half reads the rows reversed,
        # with the padding still at the end.
        steps = (mask.sum(1, True) - 1 - torch.arange(mask.shape[1])) % mask.shape[1]
        reverse = torch.arange(len(rows))[:, None], steps
        for ahead, behind in zip(lstm.all_weights[::2], lstm.all_weights[1::2], strict=True):
            halves = _one_way(lstm, ahead, rows), _one_way(lstm, behind, rows[reverse])[reverse]
            rows = torch.cat(halves, -1)
        return rows


def _one_way(lstm: nn.LSTM, weights: Sequence[Tensor], rows: Tensor) -> Tensor:
    start = [rows.new_zeros(1, len(rows), lstm.hidden_size)] * 2
    options: Any = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "bidirectional": False}
    return torch.lstm(rows, start, [*weights], train=lstm.training, batch_first=True, **options)[0]


def _as_onnx_operator(lstm: nn.LSTM, rows: Tensor, mask: Tensor) -> Tensor:
    """ONNX's own LSTM takes each row's length, which torch's exporter cannot give it."""

    def weights(name: str) -> Tensor:
        both = torch.stack([lstm.get_parameter(f"{name}_l0{way}") for way in ("", "_reverse")])
        entry, forget, cell, output = both.chunk(4, 1)
        return torch.cat([entry, output, forget, cell], 1)

    biases = torch.cat([weights("bias_ih"), weights("bias_hh")], 1)
    inputs = rows.transpose(0, 1), weights("weight_ih"), weights("weight_hh"), biases
    states = torch.onnx.ops.symbolic(
        "LSTM",
        [*inputs, mask.sum(1).int()],
        {"hidden_size": lstm.hidden_size, "direction": "bidirectional"},
        dtype=rows.dtype,
        shape=[rows.shape[1], 2, rows.shape[0], lstm.hidden_size],
    )
    return states.permute(2, 0, 1, 3).flatten(2)


def _in_windows(lstm: nn.LSTM, row: Tensor) -> Tensor:
    cores = []
    for window, core in cut_windows(len(row), _MAX_STEPS, _OVERLAP):
        states = lstm(row[window.start : window.stop])[0]
        cores.append(states[core.start - window.start : core.stop - window.start])
    return torch.cat(cores)
