"""Finding, fetching and checking weights."""

import hashlib
import io
import shutil
import tarfile

import pytest

from backline_service.errors import Unavailable
from backline_stems.modes import Network, WeightsFile
from backline_stems.orders import BadWeights
from backline_stems.settings import StemsSettings
from backline_stems.weights import WeightsStore, is_published

CONTENT = b"trained weights"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def store(tmp_path, mirror):
    mirror.asked.clear()
    shutil.rmtree(mirror.folder)
    for name in ("dead", "home"):
        (mirror.folder / name).mkdir(parents=True)
    (tmp_path / "mine" / "net").mkdir(parents=True)
    chosen = {"weights": tmp_path / "mine", "mirror": None, "XDG_CACHE_HOME": tmp_path / "cache"}
    return WeightsStore(StemsSettings(**chosen))


@pytest.fixture
def network(mirror):
    homes = (f"{mirror.url}/dead", f"{mirror.url}/home")
    return Network("net", "scnet", (WeightsFile("a.ckpt", 1, sha256(CONTENT), homes),))


def path_of(store, network):
    return store.checkpoint(network, lambda _: None).paths[0]


def downloaded(tmp_path):
    return [path.name for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_each_home_is_tried_and_a_download_that_goes_bad_is_fetched_again(
    store, network, mirror, tmp_path
):
    (mirror.folder / "home" / "a.ckpt").write_bytes(CONTENT)
    path = path_of(store, network)
    assert path == path_of(store, network) == tmp_path / "cache/backline/stems/net/a.ckpt"
    assert mirror.asked == ["/dead/a.ckpt", "/home/a.ckpt"]

    path.write_bytes(CONTENT[:5])
    assert path_of(store, network).read_bytes() == CONTENT


def test_a_download_with_the_wrong_hash_is_not_kept(store, network, mirror, tmp_path):
    (mirror.folder / "home" / "a.ckpt").write_bytes(b"something else")
    with pytest.raises(Unavailable, match=r"wrong SHA-256.*These modes work now: hpss\."):
        path_of(store, network)
    assert downloaded(tmp_path) == []


def test_a_web_page_is_not_taken_for_a_file_without_a_hash(store, mirror):
    (mirror.folder / "home" / "config.yaml").mkdir()
    file = WeightsFile("config.yaml", 0, None, (f"{mirror.url}/home",))
    with pytest.raises(Unavailable, match="sent a web page"):
        path_of(store, Network("net", "scnet", (file,)))


def test_a_cancelled_download_leaves_nothing(store, network, mirror, tmp_path):
    (mirror.folder / "dead" / "a.ckpt").write_bytes(bytes(3 * 10**6))

    def cancel_midway(message):
        if "2 of" in message:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        store.checkpoint(network, cancel_midway)
    assert downloaded(tmp_path) == []


@pytest.mark.parametrize("place", ["net/a.ckpt", "a.ckpt"])
def test_the_users_folder_is_used_first_and_checked(store, network, mirror, place):
    own = store.folder / place
    own.write_bytes(CONTENT)
    assert path_of(store, network) == own

    own.write_bytes(b"fine-tuned")
    with pytest.raises(BadWeights, match=f"its SHA-256 is {sha256(b'fine-tuned')}"):
        path_of(store, network)
    assert own.read_bytes() == b"fine-tuned" and mirror.asked == []


@pytest.mark.parametrize("text", ["{}  net/a.ckpt\n", "\ufeff# mine\r\n\r\n{} *a.ckpt \r\n"])
def test_other_weights_are_taken_when_their_hash_is_listed(store, network, text):
    (store.folder / "a.ckpt").write_bytes(b"fine-tuned")
    (store.folder / "SHA256SUMS").write_bytes(text.format(sha256(b"fine-tuned").upper()).encode())
    assert not is_published(network, store.checkpoint(network, print))


def test_a_bad_line_of_hashes_is_named(store, network):
    (store.folder / "SHA256SUMS").write_text("\nabc a.ckpt\n")
    with pytest.raises(BadWeights, match="Line 2 of"):
        path_of(store, network)


def test_a_file_is_unpacked_from_its_archive(store, mirror):
    packed = mirror.folder / "home" / "all.tar.gz"
    with tarfile.open(packed, "w:gz") as tar:
        for name, content in (("./._a.index", b"resource fork"), ("./a.index", CONTENT)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    archive = WeightsFile(packed.name, 1, sha256(packed.read_bytes()), (f"{mirror.url}/home",))

    def network(name):
        return Network("net", "spleeter", (WeightsFile(name, 1, sha256(CONTENT), (), archive),))

    assert path_of(store, network("a.index")).read_bytes() == CONTENT
    for wrong in ("absent", "._a.index"):
        with pytest.raises(BadWeights, match="does not hold the expected"):
            path_of(store, network(wrong))
    assert mirror.asked == ["/home/all.tar.gz"]
