"""Arguments made from a tool's own schema: mostly sensible, so that a call gets past its first
lookup, with a few values that are valid for the schema and for nothing else."""

import copy

ODD_TEXT = (
    *(
        "",
        " ",
        "\n",
        "\t\r\n",
        "\0",
        "a\0b",
        "\ufeffKeys",
        "\u202eKeys",
        "\u2028",
        "\x7f",
        "\x1b[0m",
    ),
    *(
        "é",
        "e\u0301",
        "ß",
        "İ",
        "ǅ",
        "🎹",
        "👩‍🎤",
        "鍵盤",
        "٣",
        "²",
        "½",
        "Ⅷ",
        "１２",
        "①",
        "\U0010ffff",
    ),
    *(
        ".",
        "..",
        "../up",
        "/",
        "//",
        "a/",
        "a//b",
        "\\",
        ".hidden",
        "~no-such-user/a",
        "a.",
        ".wav",
    ),
    *("'", '"', "`", "${a}", "{0}", "{", "%s", "%", "%00", "%ff", "<b>", "&", "#", "?", ";", ":"),
    *("*", "**", "[", "[z-a]", "(", ")", "+", "-", "|", "||", ",", "=", "@", "_", "^", "$", "a OR"),
    *("null", "None", "true", "NaN", "inf", "-inf", "1e999", "1e-999", "[]", "{}", "0x10", "1_0"),
    *("__proto__", "constructor", "toString", "master", "markers", "off", "end", "all"),
    *("0", "-0", "-1", "0.0001", "1.", ".5", "9" * 20, "9" * 90, "0/0", "1/0", "0/4", "1/99999"),
    *("0|0", "1|", "|1", "-1|1", "1|999", "99999|1", "1|1.9999999", "0s", "-1s", "1e9s", "1:99"),
    *("0bars", "99999bars", "bars 0-0", "bars 3-1", "bars 1-99999", "1s-1s", "0s-0.00001s"),
    *(
        "C-9",
        "C99",
        "H4",
        "Cbbbb",
        "N.C.",
        "C/",
        "/E",
        "vii°/",
        "kick",
        "kick |",
        "x" * 40,
        "99/99",
    ),
)
ODD_NUMBERS = (0, -0.0, 1, -1, 0.5, 1e-9, -1e-9, 5e-324, 127, 128, 1e6, 2**31 - 1, 2**31, 2**32 - 1)
ODD_NUMBERS += (2**53 + 1, 2**63 - 1, 1e18, 1e39, 1e308, -1e308, -(2**31))
WRONG_VALUES = (None, True, "7", 1.5, [], {}, [[]], [None], {"": None}, 10**400)
LONGEST_TEXT = 5000
LONGEST_LIST = 40


class ArgumentMaker:
    """`sensible` gives, for an argument's name, values that would work; for None, all of them."""

    def __init__(self, rng, sensible):
        self._rng, self._sensible = rng, sensible

    def arguments(self, schema, examples):
        """An example or a sensible guess, with up to three of its values made odd."""
        rng = self._rng
        use_example = examples and rng.random() < 0.8
        made = copy.deepcopy(rng.choice(examples)) if use_example else self._plain(schema, "")
        for _ in range(rng.choice((0, 1, 1, 1, 1, 2, 2, 3))):
            made = self._changed(made, schema, "")
        if made and rng.random() < 0.05:
            made[rng.choice(sorted(made))] = rng.choice(WRONG_VALUES)
        return made

    def _changed(self, value, schema, name):
        """The same value, but for one thing somewhere inside it."""
        rng = self._rng
        if isinstance(value, dict) and (known := schema.get("properties")) is not None:
            if known:
                key = rng.choice(sorted(value if value and rng.random() < 0.5 else known))
                if key not in value:
                    fresh = self._odd if rng.random() < 0.5 else self._plain
                    return value | {key: fresh(known[key], key)}
                if key not in schema.get("required", ()) and rng.random() < 0.1:
                    return {other: value[other] for other in value if other != key}
                return value | {key: self._changed(value[key], known[key], key)}
            return value
        if value and isinstance(value, dict) and rng.random() < 0.8:
            key, inner = rng.choice(sorted(value)), _entry_schema(schema)
            if rng.random() < 0.25:
                return value | {self._odd_text({}, key): value[key]}
            return value | {key: self._changed(value[key], inner, key)}
        if value and isinstance(value, list) and rng.random() < 0.85:
            index = rng.randrange(len(value))
            changed = self._changed(value[index], schema.get("items", {}), name)
            return [*value[:index], changed, *value[index + rng.choice((1, 1, 1, 0)) :]]
        if isinstance(value, str) and "enum" not in schema and rng.random() < 0.5:
            return self._garbled(value)[: schema.get("maxLength")]
        return (self._plain if rng.random() < 0.2 else self._odd)(schema, name)

    def _plain(self, schema, name):
        rng, schema = self._rng, self._one_of(schema)
        sensible = self._sensible(name)
        match schema:
            case {"enum": choices}:
                return rng.choice(choices)
            case {"type": "object", "properties": known}:
                required = schema.get("required", ())
                chosen = [key for key in known if key in required or rng.random() < 0.2]
                return {key: self._plain(known[key], key) for key in chosen}
            case {"type": "object"}:
                key = rng.choice(self._sensible(f"{name}.*") or ["level"])
                return {key: self._plain(_entry_schema(schema), key)}
            case {"type": "array"}:
                return [self._plain(schema["items"], name) for _ in range(rng.choice((1, 1, 2)))]
            case {"type": "boolean"}:
                return rng.random() < 0.5
            case {"type": "string"}:
                return rng.choice([each for each in sensible if isinstance(each, str)] or ["a"])
        numbers = [each for each in sensible if not isinstance(each, str)]
        return _within(schema, rng.choice(numbers or [1, 2, 4]))

    def _odd(self, schema, name):
        rng, schema = self._rng, self._one_of(schema)
        match schema:
            case {"enum": _} | {"type": "boolean"}:
                return self._plain(schema, name)
            case {"type": "object", "properties": _}:
                return self._changed(self._plain(schema, name), schema, name)
            case {"type": "object"}:
                keys = self._sensible(f"{name}.*") or ODD_TEXT
                inner = _entry_schema(schema)
                return {rng.choice(keys): self._odd(inner, "") for _ in range(rng.randrange(3))}
            case {"type": "array"}:
                most = min(schema.get("maxItems", LONGEST_LIST), LONGEST_LIST)
                count = rng.choice((schema.get("minItems", 0), 1, 2, 2, most))
                entry = rng.choice((self._plain, self._odd))(schema.get("items", {}), name)
                return [entry] * count
            case {"type": "string"}:
                return self._odd_text(schema, name)
        limits = [schema[key] for key in ("minimum", "maximum") if key in schema]
        return _within(schema, rng.choice([*ODD_NUMBERS, *limits * 4]))

    def _odd_text(self, schema, name):
        rng = self._rng
        longest = min(schema.get("maxLength", LONGEST_TEXT), LONGEST_TEXT)
        roll = rng.random()
        if roll < 0.1:
            return (rng.choice(("a", "9", "é", "🎹", "a/", "(", "C ", " ")) * longest)[:longest]
        # A real name of the wrong kind, such as a bus for a region or MIDI for audio.
        if roll < 0.4:
            return str(rng.choice(self._sensible(None)))[:longest]
        return rng.choice(ODD_TEXT)[:longest]

    def _garbled(self, text):
        rng = self._rng
        start = rng.randrange(len(text) + 1)
        digits = [index for index, character in enumerate(text) if character.isdigit()]
        if digits and rng.random() < 0.5:
            start = rng.choice(digits)
            number = rng.choice(("0", "-1", "999", "9" * 12, "9" * 400, "0.001", "٣", "²", ""))
            return text[:start] + number + text[start + 1 :]
        return rng.choice(
            (
                text.swapcase(),
                f" {text} ",
                text[:start],
                text + text,
                text[:start] + rng.choice(ODD_TEXT) + text[start:],
                text + rng.choice(ODD_TEXT),
            )
        )

    def _one_of(self, schema):
        """An empty schema allows any JSON."""
        kinds = ("string", "string", "number", "integer", "boolean", "object")
        anything = [*({"type": kind} for kind in kinds), {"type": "array", "items": {}}]
        return self._rng.choice(schema.get("anyOf", [schema]) if schema else anything)


def _entry_schema(schema):
    entries = schema.get("additionalProperties", {})
    return entries if isinstance(entries, dict) else {}


def _within(schema, number):
    number = min(max(number, schema.get("minimum", number)), schema.get("maximum", number))
    return int(number) if schema["type"] == "integer" else number
