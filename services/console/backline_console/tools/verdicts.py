"""Whether an answer is a success. The desk's fault and code decide, never its prose."""

import json
from http import HTTPStatus

from backline_console.desk import NOT_READ_BACK, Answer, BadAnswer, JsonObject, object_in
from backline_service.desk_rows import CONFIRM_REQUIRED
from backline_service.errors import Outcome, RackError

_NEXT_STEPS = {
    "no-such-resource": "console_discover lists the rows that it serves.",
    "no-such-instance": "console_strips lists the strips, and console_options a row's instances.",
    CONFIRM_REQUIRED: "Show the operator the preview. If they agree, send it with confirm: true.",
    NOT_READ_BACK: "Its packet was probably lost, and it was not sent again.",
}
_OTHERWISE = "console_options shows what a row accepts."


def fault_in(answer: Answer, path: str) -> RackError | None:
    body = answer.body
    if body is None or not isinstance(body.get("ok"), bool) or 300 <= answer.status < 400:
        return _no_envelope(answer, path)
    if body["ok"] and answer.status < 300:
        return None
    fault, refusal = str(body.get("fault") or "refused"), answer.part("refusal")
    code = fault if answer.is_missing else str(refusal.get("code") or fault)
    return RackError(
        f"The desk answered {path} with {answer.status} {_described(code, body)} "
        f"{_NEXT_STEPS.get(code, _OTHERWISE)}",
        code=code,
        outcome=Outcome.UNKNOWN if answer.status >= 500 else Outcome.REFUSED,
    )


def write_fault_in(answer: Answer, path: str, delta: JsonObject) -> RackError | None:
    """A 200 says only that the row took the write."""
    if fault := fault_in(answer, path):
        return fault
    if answer.part("projection").get("applied") is False:
        ruling = answer.part("projection")
    elif delta.get("running") is True and object_in(answer.part("state"), "refusal"):
        ruling = answer.part("state")
    else:
        return None
    code = str(object_in(ruling, "refusal").get("code") or "not_applied")
    advice = _NEXT_STEPS.get(code, "The row may hold a value that the audio does not follow.")
    message = f"The write to {path} did not take effect: {_described(code, ruling)} {advice}"
    return RackError(message, code=code, outcome=Outcome.UNKNOWN)


def checked(answer: Answer, path: str) -> Answer:
    if fault := fault_in(answer, path):
        raise fault
    return answer


def _described(code: str, ruling: JsonObject) -> str:
    args = object_in(object_in(ruling, "refusal"), "args")
    shown = f" {json.dumps(args, ensure_ascii=False)[:300]}" if args else ""
    reason = f" ({str(ruling['reason'])[:300]})" if ruling.get("reason") else ""
    return f"{code[:100]}{shown}{reason}."


def _no_envelope(answer: Answer, path: str) -> RackError:
    if 300 <= answer.status < 400:
        return BadAnswer(
            f"{path} answered with a redirect ({answer.status}), which is never followed. Set "
            "OPENMIXER_CONSOLE to the desk's own address."
        )
    kind = "an HTML page" if answer.text.lstrip().startswith("<") else "no JSON envelope"
    barred = answer.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    advice = "BACKLINE_CONSOLE_HEADERS" if barred else "that OPENMIXER_CONSOLE is a running desk"
    return BadAnswer(
        f"{path} answered {answer.status} with {kind}. Check {advice}.",
        outcome=Outcome.REFUSED if 400 <= answer.status < 500 else Outcome.UNKNOWN,
    )
