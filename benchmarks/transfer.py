"""A 1 GB upload and download, and the gateway's memory meanwhile."""

from benchmarks.measuring import report, seconds_taken
from tests.support.rack import running_rack

MEGABYTES = 1000


def run(folder):
    with running_rack(folder / "workspace", services="none") as rack, rack.http() as web:
        gateway, sizes = rack.child("gateway"), []

        def megabytes(count):
            for _ in range(count):
                sizes.append(gateway.memory_info().rss / 1e6)
                yield bytes(10**6)

        def upload():
            assert web.put("/files/big.wav", content=megabytes(MEGABYTES)).status_code == 201

        def download():
            with web.stream("GET", "/files/big.wav") as response:
                for _ in response.iter_raw(10**6):
                    sizes.append(gateway.memory_info().rss / 1e6)
            assert response.num_bytes_downloaded == MEGABYTES * 10**6

        web.put("/files/small.wav", content=megabytes(10))
        before = gateway.memory_info().rss / 1e6
        report("upload", MEGABYTES / seconds_taken(upload), "MB/s")
        report("download", MEGABYTES / seconds_taken(download), "MB/s")
        report("the gateway before, after a 10 MB upload", before, "MB")
        report("its peak during both, against that", max(sizes) / before, "x", under=1.1)
