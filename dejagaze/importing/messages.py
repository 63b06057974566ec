"""What messages mean, by the habits of Data Viewer, PyGaze, SMI and Tobii, in any format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from dejagaze.importing.options import Options
from dejagaze.importing.reading import PICTURE, PICTURE_SUFFIX, Event, composed, file_name

_STIMULUS = r"(?i:(?:image|video|movie|text|web|pdf) ?(?:stimulus)? ?"
STIMULUS_START = re.compile(rf"^{_STIMULUS}start)\b")
STIMULUS_NAME = re.compile(rf"{STIMULUS_START.pattern}\s+(.+)")
# Each group is named for a kind of event. `start_trial` counts only where there is no `TRIALID`.
MEANINGS = re.compile(
    r"(?P<trial>TRIALID|start_trial)|(?P<trial_end>TRIAL_RESULT|stop_trial|end_trial)|"
    r"(?P<start>start_recording$)|(?P<stop>stop_recording$)|"
    rf"(?P<sync>SYNCTIME|{_STIMULUS}start\b))|"
    rf"(?P<clear>(?i:!V\s+CLEAR|.*blank_screen)|{_STIMULUS}end\b))"
)
IMAGE = re.compile(r"!V\s+IMGLOAD\s+(?:FILL|CENTER|TOP_LEFT)\s+(.+?)(?:\s+-?[\d.]+){0,4}$")
SMI_MARK = "# Message: "
FILE_ALONE = re.compile(rf"(?i)(?:{SMI_MARK}(.+)|\S+)\.({PICTURE_SUFFIX}|avi|wmv|mp4|rtf|pdf)")
# A name may hold spaces only where quotes or a folder show its start, or as in `dog (2).jpg`.
MENTION = re.compile(
    rf"""(?ix)(?<=[\s=:]["'])[^"']+\.({PICTURE_SUFFIX})(?=["'])
    |((?<=[^\W\d][\\/])[^\\/=:,;"']+?|[^\\/\s=:,;"']+?(\ \(\d+\))?)\.({PICTURE_SUFFIX})\b"""
)
WORD_AND_NUMBER = re.compile(rf"(?i)\s([^\W\d]+) \d+\.({PICTURE_SUFFIX})\b")
MAX_CONDITIONS = 3
VARIABLE = re.compile(r"(?:!V\s+TRIAL_VAR|var)\s+(\S+)\s*(.*)")
VARIABLE_LIST = re.compile(r"(?:!V\s+)?TRIAL_VAR_(LABELS|DATA)\s+(.*)")
PAIR = re.compile(r"\b([^\W\d]\w*) ?= ?([^\s,;]+)")
TWO_WORDS = re.compile(r"([^\W\d]\w*)[\s:]+(\S+)")
EYE_MOVEMENT = re.compile(r"(?i)fix(ation)?|sacc?(ade)?|blink|gap|unclassified")
LISTED_MESSAGES = 5
# Two variables that messages give without naming them.
ONSET_MESSAGE = "onset_message"
MENTIONED = "mentioned_picture"


def is_calibration(image: str) -> bool:
    return " ".join(image.lower().split()) == "eyetracker calibration"


def alternatives(wanted: str | None) -> list[str]:
    """The text of `--onset` or `--offset`, and then its parts, if it is a list such as `11,12`."""
    parts = [wanted, *map(str.strip, wanted.split(","))] if wanted else []
    return list(dict.fromkeys(filter(None, parts)))


def _pattern(wanted: str) -> str:
    """`*` is any text, though a row of stars is a script's own. A number is not part of another."""
    pattern = ".*".join(map(re.escape, re.split(r"(?<!\*)\*(?!\*)", composed(wanted))))
    return rf"(?<!\d){pattern}(?!\d)" if wanted.isdecimal() else pattern


def splits_at(options: Options) -> re.Pattern[str]:
    """The messages at which a table's own columns may change from one viewing to the next."""
    given = map(_pattern, alternatives(options.onset) + alternatives(options.offset))
    usual = rf"{STIMULUS_START.pattern}|start_trial|TRIALID|(?i:\.({PICTURE_SUFFIX})$)"
    return re.compile("|".join([usual, *given]))


def interpreted(events: Sequence[Event], options: Options, *, has_columns: bool) -> list[Event]:
    """The events, with what each message means before it.

    `has_columns`: a table's columns give the trials or the images, so messages give no trials.
    """
    texts = [event.text.removeprefix(SMI_MARK) for event in events]
    has_ids = any(text.startswith("TRIALID") for text in texts)
    has_trials = not has_columns and (has_ids or any(t.startswith("start_trial") for t in texts))
    has_blocks = has_columns or any(event.kind == "start" for event in events)
    # Otherwise a file's name may be logged at any time, and only says which picture it was.
    names_are_timed = not has_trials and not any(
        event.kind == "image" or IMAGE.match(event.text) for event in events
    )
    onset = re.compile(rf"^({'|'.join(map(re.escape, alternatives(options.onset)))}):? +")
    labels: list[str] = []
    meant: list[Event] = []
    for event, text in zip(events, texts, strict=True):
        if event.kind != "message":
            meant.append(event)
            continue
        kind = match.lastgroup if (match := MEANINGS.match(text)) else None
        if match := VARIABLE.match(text):
            meant.append(event._replace(kind="variable", text=match[1], value=match[2] or None))
        elif match := VARIABLE_LIST.match(text):
            labels = match[2].split() if match[1] == "LABELS" else labels
            pairs = zip(labels, match[2].split() * (match[1] == "DATA"), strict=False)
            meant += [event._replace(kind="variable", text=name, value=to) for name, to in pairs]
        elif match := IMAGE.match(text):
            meant.append(event._replace(kind="image", text=file_name(match[1])))
        elif kind == "trial":
            if has_trials and text.startswith("TRIALID") == has_ids:
                name = "TRIALID" if has_ids else "start_trial"
                value = text.removeprefix(name).strip(" \t_:")
                meant.append(event._replace(kind="trial"))
                meant.append(event._replace(kind="variable", text=name, value=value or None))
        elif names_are_timed and (match := STIMULUS_NAME.match(text)):
            meant.append(event._replace(kind="image", text=match[1]))
        elif kind:
            if not (has_blocks and kind in ("start", "stop")):
                meant.append(event._replace(kind=kind))  # type: ignore[arg-type]
        elif names_are_timed and (FILE_ALONE.fullmatch(event.text) or options.skips(text)):
            meant.append(event._replace(kind="image", text=file_name(onset.sub("", text))))
        if not text.startswith(("!", "var ")):
            meant += _conditions(event, text, options, known=bool(kind))
        meant.append(event._replace(text=text))
    return meant


def _conditions(event: Event, text: str, options: Options, *, known: bool) -> Iterator[Event]:
    pairs = PAIR.findall(text)
    if not pairs and not known and (match := TWO_WORDS.fullmatch(text)):
        pairs = [match.groups()]
    found = {name: value for name, value in pairs if not re.search(PICTURE, value)}
    found |= mentioned_picture(text, options)
    for name in options.asked:
        if match := re.search(rf"(?i)(?<!\w)({re.escape(name)})[\s:=]+([^\s,;]+)", text):
            found[match[1]] = match[2]
    for name, value in found.items():
        yield event._replace(kind="condition", text=name, value=value)


def _is_labs_own(event: Event) -> bool:
    return event.kind == "message" and not event.text.startswith(("!", "var "))


def matching(events: Sequence[Event], wanted: str) -> set[str]:
    """The texts that `--onset` or `--offset` means: `pic_on` is not also `pic_on_screen`."""
    pattern = re.compile(_pattern(wanted))
    holding = [
        event
        for event in events
        if event.kind in ("message", "image", "onset") and pattern.search(composed(event.text))
    ]
    plain = {event.text for event in holding if _is_labs_own(event)}
    word = re.compile(rf"(?<!\w){pattern.pattern}(?!\w)")
    whole = {text for text in plain if word.search(composed(text))}
    return whole or plain or {event.text for event in holding}


def mentioned_picture(text: str, options: Options) -> dict[str, str]:
    name = file_name(match[0]) if "." in text and (match := MENTION.search(text)) else None
    return {MENTIONED: name} if name and not options.skips(name) else {}


def has_spaced_names(events: Sequence[Event]) -> bool:
    """In `show dog 1.jpg`, the word `dog` is part of the name if there are many such words."""
    found = (WORD_AND_NUMBER.search(event.text) for event in events if _is_labs_own(event))
    return len({match[1] for match in found if match}) > MAX_CONDITIONS


def commonest(events: Sequence[Event]) -> str:
    """The lab's own messages that were given no meaning, less their numbers, for it to choose."""
    counts = Counter[str]()
    for text, count in Counter(event.text for event in events if _is_labs_own(event)).items():
        known = MEANINGS.match(text) or EYE_MOVEMENT.fullmatch(text)
        if not known and not FILE_ALONE.fullmatch(SMI_MARK + text):
            counts[re.sub(r"(?<=\D)[\s_]*\d[\d\s.]*$", "", text)[:40]] += count
    return ", ".join(repr(text) for text, _ in counts.most_common(LISTED_MESSAGES))
