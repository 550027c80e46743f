"""The graph of a BERT-like encoder.

It is written out and not exported, since it rounds to bytes more finely than ONNX Runtime's
quantisers can without losing their speed.
"""

from collections.abc import Sequence

import onnx
from onnx import TensorProto

from ..storage.files import Record

_HEADER = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>'

# Each subword's vector is rounded to bytes with a scale of its own. One scale for a whole window,
# as ONNX Runtime's quantiser gives, moves the states six times as far from the exact ones.
_SIGNED = """
    X_high = ReduceMax(X, last) X_low = ReduceMin(X, last) X_depth = Neg(X_low)
    X_top = Max(X_high, X_depth, least) X_step = Div(X_top, signed_steps)
    X_zero = Identity(signed_zero)"""
# GELU gives nothing under -0.17, so nearly all of a byte is left for the positive side.
_AFTER_GELU = """
    X_high = ReduceMax(X, last) X_top = Max(X_high, gelu_least) X_step = Div(X_top, gelu_steps)
    X_zero = Identity(gelu_zero)"""
_ROUND = """
    X_steps = Reshape(X_step, last) X_zeros = Expand(X_zero, count)
    X_bytes = QuantizeLinear<axis = 0>(X, X_steps, X_zeros)"""
# After a layer norm of XLM-R, a few columns are thirty times as large as the others, which would
# be left with few steps. They have the norm's largest biases, and are multiplied as floats.
_SET_APART = """
    X_sizes = Abs(BIAS) X_largest, X_columns = TopK(X_sizes, apart)
    X_width = Shape(BIAS) X_ones = Expand(one, X_width) X_noughts = Expand(nought, apart)
    X_mask = ScatterElements(X_ones, X_columns, X_noughts) X_rest = Mul(X, X_mask)
    X_apart = Gather<axis = 1>(X, X_columns)"""
_CONSTANTS = """int64[1] last = {-1}, float mix_pace = {10},
    int64[1] apart = {4}, float one = {1}, float nought = {0},
    float least = {1e-9}, float signed_steps = {127}, uint8 signed_zero = {128},
    float gelu_least = {2}, float gelu_steps = {235}, uint8 gelu_zero = {20}"""


class EncoderGraph:
    """From the embeddings of windows of one length to the states that the heads read.

    Each method adds nodes, in ONNX's text syntax, and returns the name of their result.
    """

    def __init__(self, config: Record, int8: bool) -> None:
        self.config, self.int8, self.width = config, int8, config["hidden_size"]
        self.lines: list[str] = []
        self.weights: list[TensorProto] = []
        self.biases: dict[str, str] = {}  # for the result of each layer norm

    def graph(self, mix_layers: bool) -> onnx.ModelProto:
        rows = self._node("Flatten<axis = 2>", "embeddings")
        self.lines.append(f"shape = Shape(embeddings) count = Shape<end = 1>({rows})")
        layers = [self._norm(rows, "encoder.embeddings.LayerNorm")]
        for number in range(self.config["num_hidden_layers"]):
            layers.append(self._layer(layers[-1], f"encoder.encoder.layer.{number}"))
        states = self._norm(self._mix(layers[::-2]) if mix_layers else layers[-1], "norm", 1e-5)
        kind = f"float[windows, subwords, {self.width}]"
        body = "\n".join([*self.lines, f"states = Reshape({states}, shape)"])
        model = onnx.parser.parse_model(
            f"{_HEADER} encoder ({kind} embeddings) => ({kind} states) <{_CONSTANTS}> {{{body}}}"
        )
        used = {name for node in model.graph.node for name in node.input}
        constants = [constant for constant in model.graph.initializer if constant.name in used]
        model.graph.ClearField("initializer")
        model.graph.initializer.extend([*constants, *self.weights])
        return model

    def _layer(self, rows: str, name: str) -> str:
        width, inner = self.width, self.config["intermediate_size"]
        self._round(rows, _SIGNED)
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        inputs = [
            self._node("Reshape", self._linear(rows, p, width, width), "shape") for p in parts
        ]
        heads = self.config["num_attention_heads"]
        found = self._node(f"com.microsoft.MultiHeadAttention<num_heads = {heads}>", *inputs)
        found = self._round(self._node("Flatten<axis = 2>", found), _SIGNED)
        rows = self._round(self._output(found, rows, f"{name}.attention.output", width), _SIGNED)
        hidden = self._node("Gelu", self._linear(rows, f"{name}.intermediate.dense", width, inner))
        return self._output(self._round(hidden, _AFTER_GELU), rows, f"{name}.output", inner)

    def _output(self, found: str, before: str, name: str, size: int) -> str:
        change = self._linear(found, f"{name}.dense", size, self.width)
        return self._norm(self._node("Add", change, before), f"{name}.LayerNorm")

    def _mix(self, layers: list[str]) -> str:
        logits = self._node("Mul", self._weight("layer_mix.weight", 1, len(layers)), "mix_pace")
        shares = [f"share{number}" for number in range(len(layers))]
        split = f"Split<axis = 1, num_outputs = {len(layers)}>({self._node('Softmax', logits)})"
        self.lines.append(f"{', '.join(shares)} = {split}")
        return self._node("Sum", *map(self._node, ["Mul"] * len(layers), layers, shares))

    def _round(self, rows: str, scales: str) -> str:
        if not self.int8:
            return rows
        if rows in self.biases:
            self.lines.append(_SET_APART.replace("X", rows).replace("BIAS", self.biases[rows]))
        self.lines.append((scales + _ROUND).replace("X", self._rounded(rows)))
        return rows

    def _rounded(self, rows: str) -> str:
        return f"{rows}_rest" if rows in self.biases else rows

    def _linear(self, rows: str, name: str, inputs: int, outputs: int) -> str:
        bias = self._weight(f"{name}.bias", outputs)
        if not self.int8:
            weight = self._weight(f"{name}.weight", inputs, outputs)
            return self._node("Add", self._node("MatMul", rows, weight), bias)
        weight = self._weight(f"{name}.weight", inputs, outputs, kind=TensorProto.INT8)
        scale, own = self._weight(f"{name}.weight.scale", outputs), self._rounded(rows)
        operator = "com.microsoft.MatMulIntegerToFloat"
        product = self._node(operator, f"{own}_bytes", weight, f"{own}_step", scale, f"{own}_zero")
        if rows in self.biases:
            part = self._node("Cast<to = 1>", self._node("Gather", weight, f"{rows}_columns"))
            bias = self._node("Gemm", f"{rows}_apart", self._node("Mul", part, scale), bias)
        return self._node("Add", product, bias)

    def _norm(self, rows: str, name: str, epsilon: float | None = None) -> str:
        operator = f"LayerNormalization<epsilon = {epsilon or self.config['layer_norm_eps']:e}>"
        gain, bias = (self._weight(f"{name}.{part}", self.width) for part in ("weight", "bias"))
        self.biases[result := self._node(operator, rows, gain, bias)] = bias
        return result

    def _node(self, operator: str, *inputs: str) -> str:
        self.lines.append(f"{(result := f'v{len(self.lines)}')} = {operator}({', '.join(inputs)})")
        return result

    def _weight(self, name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        self.weights.append(named_weight(name, shape, kind))
        return f'"{name}"'


def named_weight(name: str, shape: Sequence[int], kind: int = TensorProto.FLOAT) -> TensorProto:
    """It has no values. Those are handed to ONNX Runtime from the model's own files."""
    weight = TensorProto(name=name, data_type=kind, dims=shape)
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="given-on-loading")
    return weight
