"""What the practice desk remembers: history, scenes, channel configs and takes."""

import copy
import time

from backline_console.desk import JsonObject
from backline_console.practice.kinds import (
    PREFERENCES,
    Changing,
    Operation,
    Stored,
    check_confirmed,
    confirm_gate,
)
from backline_console.practice.mixer import Mixer, now
from backline_console.rows.model import SWITCH, TEXT, Refusal, Row, View
from backline_service.desk_rows import OUTPUTS, SOCKET

MAX_ITEMS = 100

_CONFIGS: dict[str, dict[str, JsonObject]] = {
    "vocal": {
        "trim": {"db": 3},
        "eq/bands/1": {"type": "lowShelf", "freqHz": 120, "gainDb": -6},
        "dynamics": {"on": True, "thresholdDb": -20, "ratio": 3},
    },
    "tom": {"pan": {"pan": 0.3}, "gate": {"on": True, "thresholdDb": -40}},
}
_IN_A_SCENE = ("/channel/", SOCKET, OUTPUTS)
# The rows whose moves need the operator's sign-off.
_SIGNED_OFF = ("trim", "pan")


def memory_rows(mixer: Mixer) -> list[Row]:
    preferences = {"confirmConfigApply": (SWITCH, True), "confirmMute": (SWITCH, False)}
    return [
        Stored(mixer, PREFERENCES, preferences, journaled=False),
        *_history_rows(mixer),
        *_scene_rows(mixer),
        *_config_rows(mixer),
        *_take_rows(mixer),
    ]


def _history_rows(mixer: Mixer) -> list[Row]:
    history, override = mixer.history, {"override": SWITCH}

    def overridden(params: JsonObject) -> bool:
        return bool(params.get("override"))

    cursor_fields = "canUndo canRedo depth redoDepth undoId undoLabel redoId redoLabel"
    return [
        View("/history", "bound entries undone", history.journal),
        View("/history/cursor", cursor_fields, history.cursor),
        Operation("/history/cursor/undo", lambda p: history.undo(overridden(p)), ((),), override),
        Operation("/history/cursor/redo", lambda p: history.redo(overridden(p)), ((),), override),
        Operation(
            "/history/entries/{id}/revert",
            lambda params, entry_id: history.revert(entry_id, overridden(params)),
            Changing(lambda: [entry.id for entry in history.done]),
            override,
        ),
    ]


def _scene_rows(mixer: Mixer) -> list[Row]:
    items: dict[str, JsonObject] = {}
    snapshots: dict[str, dict[str, JsonObject]] = {}
    current: JsonObject = {"id": None, "recalledAt": None}

    def store(params: JsonObject) -> JsonObject:
        scene_id = _next_id("scene", items)
        items[scene_id] = {"id": scene_id, "name": params.get("name", scene_id), "savedAt": now()}
        channels = {path: row for path, row in mixer.stored.items() if path.startswith(_IN_A_SCENE)}
        snapshots[scene_id] = copy.deepcopy(channels)
        return {"id": scene_id}

    def recall(_: JsonObject, scene_id: str) -> None:
        for path, values in snapshots[scene_id].items():
            mixer.stored[path].update(values)
        mixer.history.clear()
        current.update(id=scene_id, recalledAt=now())

    store({"name": "Soundcheck"})
    scenes = Changing(items.keys)
    return [
        View("/scenes", "items", lambda: {"items": list(items.values())}),
        View("/scenes/{id}", "id name savedAt", items.__getitem__, scenes),
        Operation("/scenes/{id}/recall", recall, scenes),
        View("/scene/current", "id recalledAt", lambda: current),
        Operation("/scene/store", store, arguments={"name": TEXT}),
    ]


def _config_rows(mixer: Mixer) -> list[Row]:
    targets = [(config, *strip.split("/")) for config in _CONFIGS for strip in mixer.inputs]
    preview = "/channelConfigs/{id}/applyMoves/{kind}/{index}"
    gate = confirm_gate("running", "confirmConfigApply")

    def moves(config: str, kind: str, index: str) -> JsonObject:
        listed = [
            {"path": f"/channel/{kind}/{index}/{row}", "field": field, "from": was, "to": value}
            for row in _SIGNED_OFF
            for field, value in _CONFIGS[config].get(row, {}).items()
            if (was := mixer.row(f"{kind}/{index}", row)[field]) != value
        ]
        return {"moves": listed}

    def apply(params: JsonObject, config: str, kind: str, index: str) -> JsonObject:
        report = moves(config, kind, index)
        check_confirmed(mixer, gate, params, report["moves"])
        for row, values in _CONFIGS[config].items():
            mixer.row(f"{kind}/{index}", row).update(values)
        mixer.history.clear()
        return report

    applying = Operation(
        "/channelConfigs/{id}/apply/{kind}/{index}", apply, targets, {"confirm": SWITCH}
    )
    applying.gate = gate | {"preview": preview, "previewField": "moves"}
    items: dict[str, JsonObject] = {id: {"id": id, "rows": rows} for id, rows in _CONFIGS.items()}
    return [
        View("/channelConfigs", "items", lambda: {"items": list(items.values())}),
        View("/channelConfigs/{id}", "id rows", items.__getitem__, Changing(items.keys)),
        View(preview, "moves", moves, targets),
        applying,
    ]


def _take_rows(mixer: Mixer) -> list[Row]:
    """A take here is its entry in the library. No audio is written."""
    items: dict[str, JsonObject] = {}
    rolling: dict[str, float] = {}

    def start(params: JsonObject) -> JsonObject:
        if rolling:
            raise Refusal("RECORD_REFUSED", "a take is being recorded", status=409)
        take_id = _next_id("take", items)
        tracks = [mixer.row(strip, "name")["name"] for strip in mixer.inputs]
        name = params.get("name", take_id)
        items[take_id] = {"id": take_id, "name": name, "startedAt": now(), "tracks": tracks}
        rolling[take_id] = time.monotonic()
        return {"id": take_id}

    def stop(_: JsonObject) -> JsonObject:
        if not rolling:
            raise Refusal("RECORD_REFUSED", "no take is being recorded", status=409)
        take_id, began = rolling.popitem()
        items[take_id]["seconds"] = round(time.monotonic() - began, 3)
        return {"id": take_id}

    fields = "id name startedAt tracks seconds"
    return [
        View("/takes", "items", lambda: {"items": list(items.values())}),
        View("/takes/{id}", fields, items.__getitem__, Changing(items.keys)),
        Operation("/recorder/start", start, arguments={"name": TEXT}),
        Operation("/recorder/stop", stop),
    ]


def _next_id(kind: str, items: dict[str, JsonObject]) -> str:
    if len(items) >= MAX_ITEMS:
        raise Refusal("OUT_OF_RANGE", f"the practice desk keeps {MAX_ITEMS} {kind}s", status=409)
    return f"{kind}-{len(items) + 1}"
