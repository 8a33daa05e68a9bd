"""HTDemucs's layers on tensors shaped (batch, bins, frames, channels). A waveform has one bin."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Queries scored at once: few enough that their scores stay in the processor's cache.
QUERY_BLOCK = 336


class Projection:
    """A linear layer or a 1x1 convolution, which are the same when channels come last."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self._weight, self._bias = weight.flatten(1).to(dtype), bias.to(dtype)

    def __call__(self, signal: Tensor) -> Tensor:
        return functional.linear(signal, self._weight, self._bias)


class _Convolution:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        flat = layer.weight.dim() == 3
        weight = layer.weight[:, :, None] if flat else layer.weight
        self._weight = weight.to(dtype).contiguous(memory_format=torch.channels_last)
        self._bias = layer.bias.to(dtype)
        self._apply = functional.conv_transpose2d if layer.transposed else functional.conv2d
        self._shape: dict[str, Any] = {
            "stride": (1,) * flat + layer.stride,
            "padding": (0,) * flat + layer.padding,
            "dilation": (1,) * flat + layer.dilation,
        }

    def __call__(self, signal: Tensor) -> Tensor:
        planes = self._apply(signal.permute(0, 3, 1, 2), self._weight, self._bias, **self._shape)
        return planes.permute(0, 2, 3, 1).contiguous()


class _Residual:
    """One step of a DConv branch: squeeze, norm, GELU, expand, norm, GLU, scale, add.

    The second norm would take several passes over the widest tensor in the network. Its mean and
    variance follow from the moments of the narrow one before it, so it is folded into the
    expansion's weights instead, row by row.
    """

    def __init__(self, layers: Any, dtype: torch.dtype) -> None:
        squeeze, self._norm, _, expand, norm, _, scale = layers
        self._squeeze = _Convolution(squeeze, dtype)
        self._epsilon = norm.eps
        # The bias is a last row, met by a channel of ones.
        self._expansion = torch.cat([expand.weight[..., 0].T, expand.bias[None]])
        gain = torch.cat([scale.scale, torch.ones_like(scale.scale)])
        self._gain, self._shift = norm.weight * gain, norm.bias * gain

    def __call__(self, signal: Tensor) -> None:
        norm, rows = self._norm, signal.flatten(0, 1)
        narrow = self._squeeze(signal).flatten(0, 1).mT.contiguous().float()
        narrow = functional.gelu(functional.group_norm(narrow, 1, norm.weight, norm.bias, norm.eps))
        narrow = functional.pad(narrow, (0, 0, 0, 1), value=1.0)
        moments = narrow @ narrow.mT / narrow.shape[2]
        mean = moments[:, -1] @ self._expansion.mean(1)
        weights = self._expansion.repeat(len(rows), 1, 1)
        weights[:, -1] -= mean[:, None]
        variance = (moments @ weights * weights).sum(1, keepdim=True).mean(2, keepdim=True)
        weights *= self._gain * torch.rsqrt(variance.clamp(min=0) + self._epsilon)
        weights[:, -1] += self._shift
        inputs = narrow.to(rows.dtype).mT.contiguous()
        values, gates = (half.to(rows.dtype).contiguous() for half in weights.chunk(2, dim=2))
        rows.addcmul_(inputs @ values, (inputs @ gates).sigmoid_())


class Encoder:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self._multiple = 1 if layer.freq else layer.stride
        self._down = _Convolution(layer.conv, dtype)
        self._residuals = [_Residual(each, dtype) for each in layer.dconv.layers]
        self._rewrite = _Convolution(layer.rewrite, dtype)

    def __call__(self, signal: Tensor) -> Tensor:
        if missing := -signal.shape[2] % self._multiple:
            signal = functional.pad(signal, (0, 0, 0, missing))
        signal = functional.gelu(self._down(signal))
        for add_residual in self._residuals:
            add_residual(signal)
        return _gated(self._rewrite(signal))


class Decoder:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self._rewrite = _Convolution(layer.rewrite, dtype)
        self._residuals = [_Residual(each, dtype) for each in layer.dconv.layers]
        self._up = _Convolution(layer.conv_tr, dtype)
        self._edge, self._is_last = layer.pad, layer.last

    def __call__(self, signal: Tensor, length: int | None) -> Tensor:
        """`length` is the waveform's at the layer above, and None for a spectrum."""
        signal = _gated(self._rewrite(signal))
        for add_residual in self._residuals:
            add_residual(signal)
        signal, edge = self._up(signal), self._edge
        signal = signal[:, edge:-edge] if length is None else signal[:, :, edge : edge + length]
        return signal if self._is_last else functional.gelu(signal)


class Attending:
    """A transformer layer that attends to its own branch or to the other one."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self._crosses = hasattr(layer, "cross_attn")
        attention = layer.cross_attn if self._crosses else layer.self_attn
        self._dtype, self._heads = dtype, attention.num_heads
        self._query_norm, self._key_norm = layer.norm1, layer.norm2
        self._feed_norm = layer.norm3 if self._crosses else layer.norm2
        self._out_norm = layer.norm_out
        self._query, self._key, self._value = (
            Projection(weight, bias, dtype)
            for weight, bias in zip(
                attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3), strict=True
            )
        )
        self._merge = _scaled(attention.out_proj, layer.gamma_1.scale, dtype)
        self._widen = Projection(layer.linear1.weight, layer.linear1.bias, dtype)
        self._narrow = _scaled(layer.linear2, layer.gamma_2.scale, dtype)

    def __call__(self, own: Tensor, other: Tensor) -> Tensor:
        queries = self._query_norm(own).to(self._dtype)
        keys = self._key_norm(other).to(self._dtype) if self._crosses else queries
        query, key, value = (
            torch.unflatten(each, 2, (self._heads, -1)).transpose(1, 2)
            for each in (self._query(queries), self._key(keys), self._value(keys))
        )
        heard = _attention(query, key, value)
        own = own + self._merge(heard.transpose(1, 2).flatten(2))
        own += self._narrow(functional.gelu(self._widen(self._feed_norm(own).to(self._dtype))))
        norm = self._out_norm
        whole = functional.layer_norm(own, own.shape[1:], eps=norm.eps)
        return torch.addcmul(norm.bias, whole, norm.weight)


def _scaled(layer: Any, scale: Tensor, dtype: torch.dtype) -> Projection:
    return Projection(layer.weight * scale[:, None], layer.bias * scale, dtype)


def _gated(signal: Tensor) -> Tensor:
    """GLU. torch's own is not vectorized over a short last axis, and takes four times as long."""
    values, gates = signal.chunk(2, dim=-1)
    return gates.contiguous().sigmoid_().mul_(values)


def _attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """On AMD CPUs torch's fused kernel leaves the bf16 units idle. Plain products use them."""
    if not (query.is_cpu and query.dtype is torch.bfloat16):
        return functional.scaled_dot_product_attention(query, key, value)
    # Softmax ignores what all keys share, and smaller scores lose less to rounding.
    key = (key - key.mean(2, keepdim=True)) * key.shape[3] ** -0.5
    heard = torch.empty_like(query)
    for item in range(len(query)):
        for asked, keys, values, answers in zip(
            query[item], key[item], value[item], heard[item], strict=True
        ):
            keys, values = keys.T.contiguous(), values.contiguous()
            for block, answer in zip(
                asked.contiguous().split(QUERY_BLOCK), answers.split(QUERY_BLOCK), strict=True
            ):
                answer.copy_((block @ keys).softmax(1) @ values)
    return heard
