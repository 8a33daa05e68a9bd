"""How far a control goes, and how a fader's position maps to dB."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from backline_console.desk import JsonObject, number_in, object_in
from backline_service import desk_state

# Stands for minus infinity, which JSON writes as null and no relative move can start from.
FLOOR_DB = desk_state.FLOOR_DB


@dataclass(frozen=True)
class Limit:
    min: float
    max: float
    # 0 is continuous.
    step: float = 0
    unit: str = ""

    @classmethod
    def of(cls, field: JsonObject) -> "Limit | None":
        """The limit in a field's declaration, if it has a usable one."""
        limit = object_in(field, "limit")
        low, high = number_in(limit, "min"), number_in(limit, "max")
        return None if low is None or high is None or low >= high else cls(low, high)


@dataclass(frozen=True)
class Taper:
    """Straight lines between points of position and dB, both rising."""

    points: tuple[tuple[float, float], ...]

    @classmethod
    def of_fader(cls, fields: JsonObject) -> "Taper | None":
        """The taper in a fader's or a send's OPTIONS, which either of its two fields may carry."""
        level = object_in(fields, "db")
        for field in (level, object_in(fields, "position"), object_in(fields, "level")):
            if object_in(field, "taper").get("kind") == "piecewise":
                return cls._through(field["taper"].get("points"))
        limit = Limit.of(level)
        if limit and object_in(level, "taper").get("kind") == "linear":
            return cls(((0, limit.min), (1, limit.max)))
        return None

    @classmethod
    def _through(cls, declared: object) -> "Taper | None":
        listed = declared if isinstance(declared, list) else []
        read = [(number_in(p, "norm"), number_in(p, "value")) for p in listed if type(p) is dict]
        points = sorted((norm, db) for norm, db in read if norm is not None and db is not None)
        if (0, None) in read and points and points[0][1] > FLOOR_DB:
            points.insert(0, (0, FLOOR_DB))
        rising = all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(points))
        return cls(tuple(points)) if rising and len(points) > 1 else None

    @property
    def top_db(self) -> float:
        return self.points[-1][1]

    def db_at(self, position: float) -> float:
        return _interpolate(self.points, position)

    def position_of(self, db: float) -> float:
        if db <= self.points[0][1]:
            return 0
        return round(_interpolate([(y, x) for x, y in self.points], db), 9)

    def declared(self) -> JsonObject:
        points = [{"norm": norm, "value": db} for norm, db in self.points]
        return {"kind": "piecewise", "points": points}


# The X32's, which also fits every published sample of an OpenMixer fader.
FADER_LAW = Taper(((0, -90), (0.0625, -60), (0.25, -30), (0.5, -10), (1, 10)))


def _interpolate(points: Sequence[tuple[float, float]], x: float) -> float:
    for (x0, y0), (x1, y1) in pairwise(points):
        if x <= x1:
            return y0 + (y1 - y0) * max(0, x - x0) / (x1 - x0)
    return points[-1][1]
