"""HTDemucs's arithmetic, rearranged for inference.

The network and its weights are demucs's own. What differs is the order of work: channels stay last
throughout, so nothing is transposed between layers; scales and norms are folded into the weights
beside them; and whatever does not depend on the audio is computed once. Spectra, statistics, the
waveform's convolutions and the transformer's running sum stay in fp32 whatever the precision.
"""

import math
from typing import Any

import torch
from demucs.transformer import create_2d_sin_embedding, create_sin_embedding
from torch import Tensor, nn
from torch.nn import functional

from backline_stems.networks.fast_layers import Attending, Decoder, Encoder, Projection

EPSILON = 1e-5


class FastHTDemucs:
    """Takes (batch, 2, chunk) and gives (batch, sources, 2, chunk)."""

    def __init__(self, model: Any, chunk: int, dtype: torch.dtype) -> None:
        self._dtype, self._chunk, self._nfft, self._hop = dtype, chunk, model.nfft, model.hop_length
        self._frames = math.ceil(chunk / self._hop)
        self._encoders = [Encoder(layer, dtype) for layer in model.encoder]
        self._decoders = [Decoder(layer, dtype) for layer in model.decoder]
        # A sharp transient makes outliers here, whose rounding each layer's gates would magnify.
        self._wave_encoders = [Encoder(layer, torch.float32) for layer in model.tencoder]
        self._wave_decoders = [Decoder(layer, torch.float32) for layer in model.tdecoder]
        self._band_embedding = (model.freq_emb_scale * model.freq_emb.weight)[:, None].to(dtype)
        self._transformer = _Transformer(model, dtype)
        self._window = torch.hann_window(self._nfft, device=self._band_embedding.device)
        # Four frames overlap everywhere, and their squared Hann windows add up to 1.5.
        self._synthesis_window = self._window / 1.5

    def __call__(self, mix: Tensor) -> Tensor:
        spectrum, spectrum_mean, spectrum_spread = self._standardized(self._spectrum(mix))
        spectrum = spectrum.to(self._dtype)
        wave, wave_mean, wave_spread = self._standardized(mix.mT[:, None])
        skips, wave_skips, lengths = list[Tensor](), list[Tensor](), list[int]()
        for encode, encode_wave in zip(self._encoders, self._wave_encoders, strict=True):
            lengths.append(wave.shape[2])
            spectrum, wave = encode(spectrum), encode_wave(wave)
            if not skips:
                spectrum += self._band_embedding
            skips.append(spectrum)
            wave_skips.append(wave)
        spectrum, wave = self._transformer(spectrum, wave.to(self._dtype))
        for decode, decode_wave in zip(self._decoders, self._wave_decoders, strict=True):
            spectrum = decode(spectrum + skips.pop(), None)
            wave = decode_wave(wave + wave_skips.pop(), lengths.pop())
        stems = self._waveform(spectrum, spectrum_mean, spectrum_spread)
        stems += torch.addcmul(wave_mean, wave, wave_spread)[:, 0].mT
        return torch.unflatten(stems, 1, (-1, 2))

    def _standardized(self, signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        signal = signal.contiguous()
        mean = signal.mean((1, 2, 3), keepdim=True)
        centred = signal - mean
        spread = _norm(centred) / math.sqrt(signal[0].numel() - 1)
        return centred.div_(EPSILON + spread), mean, spread

    def _spectrum(self, mix: Tensor) -> Tensor:
        """(batch, bins, frames, left and right as real and imaginary parts)."""
        edge = self._hop // 2 * 3
        after = edge + self._frames * self._hop - self._chunk
        frames = functional.pad(mix, (edge, after), "reflect").unfold(-1, self._nfft, self._hop)
        bins = torch.fft.rfft(frames * self._window, norm="ortho")[..., :-1]
        return torch.view_as_real(bins.permute(0, 3, 2, 1).contiguous()).flatten(3)

    def _waveform(self, spectrum: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
        batch, bins, frames, parts = spectrum.shape
        # Moved while still narrow, and as whole pairs, since this is the costliest copy.
        pair = torch.int64 if self._dtype is torch.float32 else torch.int32
        turned = spectrum.view(pair).permute(0, 3, 2, 1).contiguous().view(self._dtype)
        scaled = mean.new_zeros(batch, parts // 2, frames, 2 * bins + 2)
        scaled[..., :-2].copy_(turned).mul_(spread).add_(mean)
        pieces = torch.fft.irfft(
            torch.view_as_complex(torch.unflatten(scaled, -1, (-1, 2))), norm="ortho"
        ).unflatten(-1, (4, self._hop))
        summed = mean.new_zeros(batch, parts // 2, frames + 3, self._hop)
        for index, window in enumerate(self._synthesis_window.chunk(4)):
            summed[:, :, index : index + frames].addcmul_(pieces[..., index, :], window)
        edge = self._hop // 2 * 3
        return summed.flatten(2)[..., edge : edge + self._chunk]


def _norm(signal: Tensor) -> Tensor:
    return signal.square().sum((1, 2, 3), keepdim=True).sqrt()


class _Transformer:
    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        cross = model.crosstransformer
        self._dtype = dtype
        self._period, self._position_weight = cross.max_period, cross.weight_pos_embed
        self._norms: tuple[nn.Module, nn.Module] = cross.norm_in, cross.norm_in_t
        self._up = [
            Projection(layer.weight, layer.bias, dtype)
            for layer in (model.channel_upsampler, model.channel_upsampler_t)
        ]
        self._down = [
            Projection(layer.weight, layer.bias, dtype)
            for layer in (model.channel_downsampler, model.channel_downsampler_t)
        ]
        self._layers = [
            (Attending(one, dtype), Attending(other, dtype))
            for one, other in zip(cross.layers, cross.layers_t, strict=True)
        ]
        self._positions: list[Tensor] = []

    def __call__(self, spectrum: Tensor, wave: Tensor) -> tuple[Tensor, Tensor]:
        """Attention ignores the order of its tokens, so bins and frames are not swapped."""
        raised = [up(each).float() for up, each in zip(self._up, (spectrum, wave), strict=True)]
        self._positions = self._positions or self._embed_positions(*raised)
        bins, samples = (
            (norm(each) + position).flatten(1, 2)
            for each, norm, position in zip(raised, self._norms, self._positions, strict=True)
        )
        for attend, attend_wave in self._layers:
            bins, samples = attend(bins, samples), attend_wave(samples, bins)
        return (
            self._down[0](bins.to(self._dtype)).view(spectrum.shape),
            self._down[1](samples.to(self._dtype)).view(wave.shape),
        )

    def _embed_positions(self, spectrum: Tensor, wave: Tensor) -> list[Tensor]:
        _, bins, frames, width = spectrum.shape
        grid = create_2d_sin_embedding(width, bins, frames, max_period=self._period)  # type: ignore[no-untyped-call]
        line = create_sin_embedding(wave.shape[2], width, max_period=self._period)
        return [
            (self._position_weight * each).to(wave.device).contiguous()
            for each in (grid.permute(0, 2, 3, 1), line[:, 0])
        ]
