"""HTCondor's job event log brought into the classic form: from XML or JSON, or after mail took its tabs."""

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.recover.markup import unescape

_ATTRIBUTE = lazy(
    r'<a n="(?P<name>\w+)">\s*(?:<b v="(?P<flag>[tf])"/>|<\w>(?P<value>[^<]*))|"(?P<key>\w+)":\s*"?(?P<json>.*?)"?,?$'
)
_EVENT = lazy(r"\d{3} \(\d+\.\d+\.\d+\) ")
_BODY_END = lazy(r"\.\.\.|Code \d+ Subcode -?\d+")
_LONGEST_BODY = 40
_HEADER = ("EventTypeNumber", "Cluster", "Proc", "EventTime")


def is_structured_job_log(head: str) -> bool:
    return head.lstrip().startswith(("<", "{")) and '"EventTypeNumber"' in head and '"EventTime"' in head


def classic_job_events(lines: list[Line]) -> list[Line]:
    result: list[Line] = []
    event: dict[str, str] = {}
    start = depth = 0
    for line in lines:
        text = line.text.strip()
        if text == "<c>" or text.endswith("{"):
            start, depth = start if depth else line.number, depth + 1
        elif text in ("</c>", "}", "},"):
            depth -= 1
            if depth <= 0:
                result += (Line(text, start) for text in _classic(event))
                event, depth = {}, 0
        elif depth == 1 and (found := _ATTRIBUTE.match(text)):
            event[found["name"] or found["key"]] = found["flag"] or unescape(found["value"] or found["json"] or "")
    return result + [Line(text, start) for text in _classic(event)]


def _classic(event: dict[str, str]) -> list[str]:
    body = [f"\t{name} = {value}" for name, value in event.items() if name not in (*_HEADER, "MyType")]
    if not all(name in event for name in _HEADER):
        return body
    number, cluster, process, time = (event[name] for name in _HEADER)
    if "TerminatedBySignal" in event:
        body.insert(0, f"\t(0) Abnormal termination (signal {event['TerminatedBySignal']})")
    elif "ReturnValue" in event:
        body.insert(0, f"\t(1) Normal termination (return value {event['ReturnValue']})")
    titles = {"4": "Job was evicted.", "5": "Job terminated.", "9": "Job was aborted.", "12": "Job was held."}
    return [
        f"{number:0>3} ({cluster}.{process}.000) {time} {titles.get(number, event.get('MyType', ''))}",
        *body,
        "...",
    ]


def indent_job_bodies(lines: list[Line]) -> None:
    """Mail drops the tabs of an event's body, but "..." or a hold's code still shows where it ends."""
    start = None
    for index, line in enumerate(lines):
        if "(" in line.text and _EVENT.match(line.text):
            start = index
        elif start is not None and _BODY_END.fullmatch(line.text.strip()) and index - start <= _LONGEST_BODY:
            end = index if line.text.strip() == "..." else index + 1
            for inner in lines[start + 1 : end]:
                inner.text = inner.text if inner.text[:1] in " \t" else f"\t{inner.text}"
            start = None
