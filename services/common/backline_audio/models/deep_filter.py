"""Builds DeepFilterNet2's ONNX graph around its weights, to run on one stretch at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from backline_audio.models.checkpoint import read_checkpoint
from backline_audio.models.conversion import IR_VERSION, OPSET

BANDS, LOW_BINS, TAPS = 32, 96, 5
RECURRENT_LAYERS, HIDDEN = 5, 256
# The frames before a stretch that its convolutions look at.
HISTORY = 6
# PyTorch keeps a GRU's gates as reset, update, new. ONNX has the update first.
GATE_ORDER = [1, 0, 2]


def deep_filter_net(checkpoint: bytes) -> bytes:
    """From `bands`, `bins` and `state` to `gains`, `taps`, `snr` and the next `state`."""
    net = _Graph(read_checkpoint(checkpoint))
    levels = [net.convolved(net.frames_from("bands", HISTORY - 2), "enc.erb_conv0")]
    for layer, stride in ((1, 2), (2, 2), (3, 1)):
        levels.append(net.convolved(levels[-1], f"enc.erb_conv{layer}", stride=stride))
    fine = net.convolved("bins", "enc.df_conv0", groups=2)
    halved = net.convolved(net.frames_from(fine, HISTORY - 2), "enc.df_conv1", stride=2)
    joined = net.rows(levels[-1], 512), net.dense(net.rows(halved, 3072), "enc.df_fc_emb")
    heard = net.recurrent(net.node("Concat", *joined, axis=1), "enc.emb_gru", 1)
    snr = net.node("Gemm", heard, *net.parts("enc.lsnr_fc.0", "weight", "bias"), transB=1)

    mask = net.dense(net.recurrent(heard, "erb_dec.emb_gru", 2), "erb_dec.emb_gru.linear_out")
    mask = net.node("Transpose", net.reshaped(mask, 1, -1, 8, 64), perm=[0, 3, 1, 2])
    for layer in (3, 2, 1, 0):
        mask = net.node("Add", mask, net.convolved(levels[layer], f"erb_dec.conv{layer}p"))
        if layer:
            mask = net.convolved(mask, f"erb_dec.convt{layer}", widens=layer < 3)
    mask = net.convolved(mask, "erb_dec.conv0_out", groups=1, then="Sigmoid")

    taps = net.dense(net.recurrent(heard, "df_dec.df_gru", 2), "df_dec.df_out", then="Tanh")
    direct = net.rows(net.convolved(fine, "df_dec.df_convp", groups=2), 2 * TAPS * LOW_BINS)
    return net.serialized(
        {
            "bands": [1, 1, "span", BANDS],
            "bins": [1, 2, "span", LOW_BINS],
            "state": [RECURRENT_LAYERS, 1, HIDDEN],
        },
        [
            net.reshaped(mask, -1, BANDS),
            net.reshaped(net.node("Add", taps, direct), -1, LOW_BINS, 2 * TAPS),
            net.node("Sigmoid", snr),
            net.node("Concat", *net.states, axis=0),
        ],
    )


class _Graph:
    """Methods take and give the names of values. Images are (1, channels, frames, bins)."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.states: list[str] = []

    def parts(self, layer: str, *names: str) -> list[Any]:
        return [self._weights[f"{layer}.{name}"] for name in names]

    def node(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        name, names = f"{operator}{len(self._nodes)}", list(inputs)
        for at, given in enumerate(inputs):
            if not isinstance(given, str):
                names[at] = f"{name}_{at}"
                self._constants.append(numpy_helper.from_array(np.asarray(given), names[at]))
        results = [name, f"{name}_state"][:outputs]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return name

    def reshaped(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, shape)

    def frames_from(self, image: str, first: int) -> str:
        return self.node("Slice", image, [first], [2**31], [2])

    def rows(self, image: str, width: int) -> str:
        return self.reshaped(self.node("Transpose", image, perm=[0, 2, 3, 1]), -1, width)

    def convolved(
        self,
        image: str,
        block: str,
        *,
        groups: int | None = None,
        stride: int = 1,
        widens: bool = False,
        then: str = "Relu",
    ) -> str:
        """One convolution, perhaps a second across the channels, and a batch normalization."""
        layers = (f"{block}.{at}" for at in range(4))
        first, *mixing, norm = (each for each in layers if f"{each}.weight" in self._weights)
        (kernel,) = self.parts(first, "weight")
        side = kernel.shape[3] // 2
        shape = {"pads": [0, side, 0, side], "strides": [1, 2 if widens else stride]}
        shape |= {"output_padding": [0, 1]} if widens else {}
        groups = groups or (1 if block.endswith("erb_conv0") else len(kernel))
        operator = "ConvTranspose" if widens else "Conv"
        image = self.node(operator, image, kernel, group=groups, **shape)  # type: ignore[arg-type]
        for layer in mixing:
            image = self.node("Conv", image, *self.parts(layer, "weight"))
        statistics = self.parts(norm, "weight", "bias", "running_mean", "running_var")
        return self.node(then, self.node("BatchNormalization", image, *statistics))

    def dense(self, rows: str, layer: str, then: str = "Relu") -> str:
        """A linear layer in groups that do not see each other."""
        (weight,) = self.parts(layer, "0.weight")
        groups, inputs, outputs = weight.shape
        grouped = self.node("Transpose", self.reshaped(rows, -1, groups, inputs), perm=[1, 0, 2])
        product = self.node("Transpose", self.node("MatMul", grouped, weight), perm=[1, 0, 2])
        return self.node(then, self.reshaped(product, -1, groups * outputs))

    def recurrent(self, rows: str, block: str, layers: int) -> str:
        """A stack of GRUs. The decoders' two-layer stacks add their input to their output."""
        rows = entry = self.dense(rows, f"{block}.linear_in")
        for layer in range(layers):
            names = (
                f"{part}_{way}_l{layer}" for part in ("weight", "bias") for way in ("ih", "hh")
            )
            inputs, recurrent, *biases = (
                np.concatenate([np.split(each, 3)[at] for at in GATE_ORDER])[np.newaxis]
                for each in self.parts(f"{block}.gru", *names)
            )
            state = self.node("Gather", "state", [len(self.states)])
            given = self.reshaped(rows, -1, 1, HIDDEN), inputs, recurrent, np.hstack(biases)
            rows = self.node(
                "GRU", *given, "", state, outputs=2, hidden_size=HIDDEN, linear_before_reset=1
            )
            self.states.append(f"{rows}_state")
            rows = self.reshaped(rows, -1, HIDDEN)
        return self.node("Add", rows, entry) if layers > 1 else rows

    def serialized(self, inputs: Mapping[str, list[int | str]], outputs: list[str]) -> bytes:
        from onnx import TensorProto, helper

        given, results = (
            [helper.make_tensor_value_info(each, TensorProto.FLOAT, inputs.get(each)) for each in x]
            for x in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self._nodes, "network", given, results, self._constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        return bytes(model.SerializeToString())
