"""Builds ONNX graphs around the weights of the two models that are published for PyTorch only."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from backline_audio.models.checkpoint import read_checkpoint

OPSET, IR_VERSION = 17, 8
# PyTorch keeps an LSTM's gates as input, forget, cell, output. ONNX has the output second.
GATE_ORDER = [0, 3, 1, 2]


def beat_net(checkpoint: bytes) -> bytes:
    """(frames, 272) of spectrum and its rise, to (frames, 3): a beat, a downbeat or neither."""
    net = _Chain(read_checkpoint(checkpoint))
    net.reshape(-1, 1, 272)
    net.layer("Conv", "conv1")
    net.add("Relu")
    net.add("MaxPool", kernel_shape=[2], strides=[2])
    net.add("Flatten")
    net.layer("Gemm", "linear0", transB=1)
    net.lstm("lstm", ["l0"])
    net.lstm("lstm", ["l1"])
    net.layer("Gemm", "linear", transB=1)
    net.add("Softmax")
    return net.serialized(272, 3)


def chord_net(checkpoint: bytes) -> bytes:
    """(frames, 252) of constant-Q spectrum, to (frames, 100) of logits for a chord's parts."""
    net = _Chain(read_checkpoint(checkpoint)["net"])
    net.reshape(1, 1, -1, 252)
    for block, layers, pool in ((1, "abc", 3), (2, "abc", 3), (3, "ab", 4), (4, "ab", 0)):
        for layer in layers:
            name, side = f"audio_feature_block.conv{block}{layer}", int(pool > 0)
            net.layer("Conv", name, pads=[1, side, 1, side])
            bias = net.weights[f"{name}.bias"]
            net.add("InstanceNormalization", np.ones_like(bias), np.zeros_like(bias))
            net.add("Selu")
        if pool:
            net.add("MaxPool", kernel_shape=[1, pool], strides=[1, pool])
    net.add("Transpose", perm=[0, 2, 1, 3])
    net.lstm("lstm1", ["l0", "l0_reverse"])
    net.layer("Gemm", "final_fc1", transB=1)
    return net.serialized(252, 100)


class _Chain:
    """A network in which each operator takes the output of the one before."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights
        self._steps: list[tuple[str, Sequence[Any], dict[str, Any]]] = []

    def add(self, operator: str, *constants: Any, **attributes: Any) -> None:
        self._steps.append((operator, constants, attributes))

    def layer(self, operator: str, name: str, **attributes: Any) -> None:
        parts = (self.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        self.add(operator, *parts, **attributes)

    def reshape(self, *shape: int) -> None:
        self.add("Reshape", np.array(shape, np.int64))

    def lstm(self, name: str, directions: Sequence[str]) -> None:
        def stacked(part: str) -> Any:
            each = (np.split(self.weights[f"{name}.{part}_{way}"], 4) for way in directions)
            return np.array([np.concatenate([gates[at] for at in GATE_ORDER]) for gates in each])

        inputs, recurrent = stacked("weight_ih"), stacked("weight_hh")
        biases, size = np.hstack([stacked("bias_ih"), stacked("bias_hh")]), recurrent.shape[2]
        direction = "forward" if len(directions) == 1 else "bidirectional"
        self.reshape(-1, 1, inputs.shape[2])
        self.add("LSTM", inputs, recurrent, biases, hidden_size=size, direction=direction)
        self.reshape(-1, len(directions) * size)

    def serialized(self, width_in: int, width_out: int) -> bytes:
        from onnx import TensorProto, helper, numpy_helper

        nodes, last = [], "input"
        tensors: list[TensorProto] = []
        for step, (operator, constants, attributes) in enumerate(self._steps):
            names = [f"{operator}{step}_{index}" for index in range(len(constants))]
            tensors += map(numpy_helper.from_array, constants, names)
            inputs, last = [last, *names], f"{operator}{step}"
            nodes.append(helper.make_node(operator, inputs, [last], **attributes))
        first, final = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["frames", width])
            for name, width in (("input", width_in), (last, width_out))
        )
        model = helper.make_model(
            helper.make_graph(nodes, "network", [first], [final], tensors),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        return bytes(model.SerializeToString())
