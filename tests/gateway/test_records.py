"""The read-only token, the journal of writes, and the metrics."""

from prometheus_client.parser import text_string_to_metric_families

from backline_gateway import journal as journal_module
from backline_gateway.journal import Journal
from backline_service import logs
from backline_service.contract.results import Result


def test_the_read_only_token_neither_sees_nor_calls_a_write(rack, fog):
    reads = [name for name, tool in rack.tools().items() if tool.annotations.read_only_hint]
    with rack.agent(token=rack.read_token) as reader:
        assert list(reader.tools()) == reads and "fog_watch" in reads
        assert reader.call("fog_watch", label="look")["label"] == "look"
        assert "read-only" in reader.error("fog_burst", label="forbidden")["message"]
    assert fog.count("began forbidden") == 0


def test_the_journal_has_each_write_with_its_outcome_and_no_read(rack, fog):
    rack.call("fog_burst", label="é 1")
    rack.call("fog_watch", label="a read")
    refused = rack.error("fog_burst", label="2", fault="missing")
    job = rack.call("fog_fill", label="journalled", hold=True, wait_s=0)["job"]
    rack.call("fog_release", label="journalled")
    rack.call("fog_burst", label="x" * 5000)
    long, _, started, failed, done = rack.call("rack_status", writes=5)["writes"]
    assert (done["tool"], done["arguments"], done["outcome"]) == (
        "fog_burst",
        {"label": "é 1"},
        "ok",
    )
    assert (failed["outcome"], failed["request_id"]) == ("refused", refused["request_id"])
    assert (started["outcome"], started["job"]) == ("started", job["id"])
    assert len(long["arguments"]["cut"]) == 4000 and done["time"] <= long["time"]


def test_a_write_without_an_answer_reads_as_unknown(rack, fog):
    call = rack.begin("fog_burst", label="in flight", hold=True)
    fog.wait_for("began in flight")
    assert rack.call("rack_status", writes=1)["writes"][0]["outcome"] == "unknown"
    rack.call("fog_release", label="in flight")
    call.result()
    assert rack.call("rack_status", writes=2)["writes"][1]["outcome"] == "ok"


def test_the_journal_survives_rotation_and_a_cut_line(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "ROTATE_AT_BYTES", 1000)
    journal = Journal(tmp_path)
    for number in range(40):
        logs.begin_request()
        journal.begin(f"tool_{number}", {})
        with (tmp_path / "writes.jsonl").open("ab") as file:
            file.write(b'\n{"version":1,"req')
        journal.end(Result())
    newest = [(entry.tool, entry.outcome) for entry in journal.newest(3)]
    assert newest == [(f"tool_{number}", "ok") for number in (39, 38, 37)]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2500


def test_metrics_count_calls_and_show_the_links(rack):
    def samples():
        families = text_string_to_metric_families(rack.http(rack.read_token).get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    key = ("backline_calls_total", "not_found", "fog_watch")
    before = samples().get(key, 0)
    rack.error("fog_watch", fault="missing")
    assert samples()[key] == before + 1
    assert samples()["backline_backend_connected", "fog"] == 1
    assert rack.http(None).get("/metrics").status_code == 401
