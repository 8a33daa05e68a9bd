"""The table of modes, and the networks and files behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from backline_service.errors import NotFound, nearest_names, quoted
from backline_service.workspace import fold_name

DEFAULT_MODE = "htdemucs"
RESIDUAL = "residual"


@dataclass(frozen=True)
class WeightsFile:
    name: str
    # Roughly, for listings and progress.
    megabytes: int
    sha256: str | None
    # The folders that publish it, tried in turn.
    homes: tuple[str, ...] = ()
    # Or the tar file that it is published in.
    archive: "WeightsFile | None" = None


@dataclass(frozen=True)
class Network:
    """Its name is also the folder of its files."""

    name: str
    architecture: str
    files: tuple[WeightsFile, ...] = ()


@dataclass(frozen=True)
class Part:
    network: Network
    # Each stem taken from it, and the network's own outputs that add up to that stem.
    stems: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Mode:
    name: str
    about: str
    licence: str
    parts: Sequence[Part]
    # The stem that is all that the others leave of the input, if there is one.
    remainder: str | None = None

    @property
    def stems(self) -> list[str]:
        named = [stem for part in self.parts for stem in part.stems]
        return [*named, self.remainder] if self.remainder else named

    def chosen_stems(self, names: Sequence[str]) -> list[str]:
        for name in names:
            if fold_name(name) not in self.stems:
                others = [mode.name for mode in MODES if fold_name(name) in mode.stems]
                raise NotFound(
                    f"{self.name} has no stem {quoted(name)}. It gives {', '.join(self.stems)}."
                    + (f" Modes with that stem: {', '.join(others)}." if others else ""),
                    nearest=nearest_names(name, self.stems),
                )
        return [stem for stem in self.stems if not names or stem in map(fold_name, names)]

    def parts_for(self, stems: Sequence[str]) -> list[Part]:
        """The parts that have to run."""
        return [p for p in self.parts if self.remainder in stems or set(p.stems) & set(stems)]


def find_mode(name: str) -> Mode:
    wanted = fold_name(name) or DEFAULT_MODE
    if found := next((mode for mode in MODES if mode.name == wanted), None):
        return found
    raise NotFound(
        f"There is no mode {quoted(name)}. list_split_modes describes them.",
        nearest=nearest_names(name, (mode.name for mode in MODES)),
    )


def _hub(repository: str, revision: str) -> tuple[str, ...]:
    return (f"https://huggingface.co/{repository}/resolve/{revision}",)


def _release(tag: str, project: str = "ZFTurbo/Music-Source-Separation-Training") -> tuple[str]:
    return (f"https://github.com/{project}/releases/download/{tag}",)


def _network(
    name: str, architecture: str, homes: tuple[str, ...], *files: tuple[str, int, str | None]
) -> Network:
    return Network(name, architecture, tuple(WeightsFile(*file, homes) for file in files))


def _taking(network: Network, *same: str, **renamed: list[str]) -> Part:
    return Part(network, {stem: [stem] for stem in same} | renamed)


_FINE_TUNED = _hub("adefossez/HTDemucs-ft", "478be8a68f85418addd6f7baefd4be76522a4034")
_SPLEETER_ARCHIVE = WeightsFile(
    "2stems.tar.gz",
    73,
    "f3a90b39dd2874269e8b05a48a86745df897b848c61f3958efc80a39152bd692",
    _release("v1.4.0", "deezer/spleeter"),
)

HTDEMUCS = _network(
    "htdemucs",
    "htdemucs",
    _hub("adefossez/HTDemucs", "cbc8a9b1a87023b7fd74e7b3412e6321c0eab003"),
    (
        "955717e8.safetensors",
        84,
        "d9fa14133cfcc034a6758923bb3a8ca9f8dfd0b582134643bbf83f72c17576dd",
    ),
)
HTDEMUCS_DRUMS = _network(
    "htdemucs_drums",
    "htdemucs",
    _FINE_TUNED,
    (
        "f7e0c4bc.safetensors",
        84,
        "2c85ab3c62dd6edd8e0b965e38b16fd1cdde357cc25de6b6bc9ce7c83f60925f",
    ),
)
HTDEMUCS_BASS = _network(
    "htdemucs_bass",
    "htdemucs",
    _FINE_TUNED,
    (
        "d12395a8.safetensors",
        84,
        "5b01a97567ae9a3178a6236fb520251045c03eb8834bc8c24a4eec11d6c8fb56",
    ),
)
SCNET = _network(
    "scnet",
    "scnet",
    _release("v1.0.15"),
    (
        "config_musdb18_scnet_xl_more_wide_v5.yaml",
        0,
        "54ddcb8aeeae85c8d0e148741e7d87b0fbd38bd21cffa5d59ba124fe1e672f40",
    ),
    (
        "model_scnet_ep_36_sdr_10.0891.ckpt",
        214,
        "ac25975f0f5704f3d1a3c3c251505b7a0f417a22eafe82773440ee4f7e14b74f",
    ),
)
BS6 = _network(
    "bs6",
    "bs_roformer",
    _hub("enerjazzer/BS-ROFO-SW-Fixed", "a443a2985534b3bc815ef54a5d446c6a0390f974")
    + _hub("FractalSurfer/BS-RoFormer-SW-6stem", "2b98254b19bdab07ce225d884ec4aa9dd8aafce1"),
    (
        "BS-Rofo-SW-Fixed.yaml",
        0,
        "f9fada9f94e5ba2d2e4600196299459294bc5f532b314c209cc156ac63e4329b",
    ),
    (
        "BS-Rofo-SW-Fixed.ckpt",
        699,
        "24e7d35ee9c64415673d3fd33e06a67cac2c103c5df6267ba1576459c775916e",
    ),
)
POLARFORMER = _network(
    "polarformer",
    "bs_roformer",
    _release("v1.0.20"),
    ("model_bs_polarformer_float16.yaml", 0, None),
    (
        "model_bs_polarformer_float16.ckpt",
        102,
        "fc8b72c3beb92caad4e14f180979c02ddf18a330182176cf6c7bb0eb6c685e87",
    ),
)
DEREVERB = _network(
    "dereverb",
    "bs_roformer",
    _hub("anvuew/dereverb_bs_roformer", "bd5c6b55a429b4b74ce85fe5dcb690cfe36d91ec"),
    ("config.yaml", 0, None),
    (
        "dereverb_bs_roformer_anvuew_sdr_22.5050.ckpt",
        204,
        "b4dfa4c4aa251c0afc303e5d512d904a1c2255e51d8d0dbfbddb18d740563d42",
    ),
)
DRUMSEP = _network(
    "drumsep",
    "mdx23c",
    _hub("xavriley/source_separation_mirror", "da6dc5af5458a296e04cbf52b97babced90eb908"),
    (
        "config_mdx23c_drumsep2025.yaml",
        0,
        "d2962f43d6682e8ea84e77fb50a2680e4641ba1749ee95f8ea6e96bba3278944",
    ),
    (
        "drumsep_5stems_mdx23c_jarredou.ckpt",
        438,
        "1f8e636fb674b88a52c8399fde9a4ebe2b72b065ca07eed4e03ab1c9f0bfb2e0",
    ),
)
DENOISE = _network(
    "denoise",
    "mel_band_roformer",
    # The tag really has that first dot.
    _release("v.1.0.7"),
    ("model_mel_band_roformer_denoise.yaml", 0, None),
    (
        "denoise_mel_band_roformer_aufr33_sdr_27.9959.ckpt",
        913,
        "7c1c39191edc34e942ca7f2346ce6b6c0e1208a5f76349ffce6f696bd12910de",
    ),
)
SPLEETER = Network(
    "spleeter",
    "spleeter",
    (
        WeightsFile(
            "model.index",
            0,
            "55661a09f79c86071fc7077b44b4cf1f01b6d82bbbb83ed94cb68a2f9944e378",
            archive=_SPLEETER_ARCHIVE,
        ),
        WeightsFile(
            "model.data-00000-of-00001",
            79,
            "7747f9fd2c782306dbec1504360fbb645a097a48446f23486c3ff9c89bc11788",
            archive=_SPLEETER_ARCHIVE,
        ),
    ),
)
HPSS = Network("hpss", "hpss")

MODES = (
    Mode(
        "htdemucs",
        "Hybrid Transformer Demucs: a good all-rounder, usable without a GPU.",
        "research use only, says its author",
        [_taking(HTDEMUCS, "drums", "bass", "other", "vocals")],
    ),
    Mode(
        "ensemble",
        "A specialist for each stem: fine-tuned Demucs, bs6 and polarformer. The slowest.",
        "those of htdemucs, bs6 and polarformer",
        [
            _taking(HTDEMUCS_DRUMS, "drums"),
            _taking(HTDEMUCS_BASS, "bass"),
            _taking(BS6, other=["other", "guitar", "piano"]),
            _taking(POLARFORMER, "vocals"),
        ],
    ),
    Mode(
        "scnet",
        "SCNet XL: scores above htdemucs on the same stems. Wants a GPU.",
        "none stated; trained on non-commercial data",
        [_taking(SCNET, "drums", "bass", "other", "vocals")],
    ),
    Mode(
        "bs6",
        "BS-RoFormer with guitar and piano too. Wants a GPU.",
        "unknown",
        [_taking(BS6, "drums", "bass", "other", "vocals", "guitar", "piano")],
    ),
    Mode(
        "polarformer",
        "BS-PolarFormer, a specialist in vocals. Wants a GPU.",
        "none stated",
        [_taking(POLARFORMER, "vocals")],
        remainder="accompaniment",
    ),
    Mode(
        "dereverb",
        "Takes the reverb off a vocal. Wants a GPU.",
        "GPL-3.0",
        [_taking(DEREVERB, dry=["noreverb"])],
        remainder="reverb",
    ),
    Mode(
        "drumsep",
        "Splits a drums stem into its kit. Wants a GPU.",
        "non-commercial (reported as CC BY-NC-SA or BY-NC-ND)",
        [_taking(DRUMSEP, "kick", "snare", "toms", "cymbals", hihat=["hh"])],
    ),
    Mode(
        "denoise",
        "Takes hiss and noise off a recording. Wants a GPU.",
        "none stated",
        [_taking(DENOISE, clean=["dry"])],
        remainder="noise",
    ),
    Mode(
        "spleeter",
        "Deezer's Spleeter: rougher than the others, and fast on any CPU.",
        "MIT, as the Spleeter project",
        [_taking(SPLEETER, "vocals")],
        remainder="accompaniment",
    ),
    Mode(
        "hpss",
        "Sustained sounds apart from hits, by signal processing. No download.",
        "no weights",
        [_taking(HPSS, "harmonic")],
        remainder="percussive",
    ),
)
