"""The participant's keys, by the names that PsychoPy gives them."""

from collections.abc import Mapping
from string import ascii_lowercase, digits
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from dejagaze.shared.errors import InputError, suggest

KeyName = Annotated[str, Meta(min_length=1, max_length=40)]

END_KEY = "escape"
PUNCTUATION = {
    ",": "comma",
    ".": "period",
    "/": "slash",
    ";": "semicolon",
    "'": "apostrophe",
    "-": "minus",
    "+": "plus",
    "=": "equal",
    "<": "less",
    "[": "bracketleft",
    "]": "bracketright",
    "\\": "backslash",
}
KEY_NAMES = (
    *("space", "return", "tab", "backspace", "left", "right", "up", "down", "insert", "delete"),
    *("home", "end", "pageup", "pagedown", "lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt"),
    *PUNCTUATION.values(),
    *ascii_lowercase,
    *digits,
    *(f"num_{name}" for name in (*digits, "enter", "add", "subtract", "multiply", "divide")),
    *(f"f{number}" for number in range(1, 13)),
)
_OTHER_SPELLINGS = PUNCTUATION | {" ": "space", "enter": "return"}


class Keys(Struct, frozen=True, forbid_unknown_fields=True):
    seen: KeyName = "f"
    unseen: KeyName = "j"
    go_on: KeyName = field(name="continue", default="space")
    yes: KeyName = "f"
    no: KeyName = "j"

    @property
    def recognition(self) -> dict[str, Any]:
        """The fields of a trial that asks whether its picture was seen."""
        return {"answers": {"seen": self.seen, "unseen": self.unseen}, "yes": ("seen",)}

    def resolve(self, file: object) -> "Keys":
        """The same keys as the window will name them, or an error."""
        seen, unseen, go_on, yes, no = (
            _name(getattr(self, attribute), f"{file}: keys.{key}")
            for attribute, key in zip(
                self.__struct_fields__, self.__struct_encode_fields__, strict=True
            )
        )
        for pair, key, other in (("seen and unseen", seen, unseen), ("yes and no", yes, no)):
            if key == other:
                raise InputError(f"{file}: keys: {pair} are both {key!r}; change one")
        return Keys(seen, unseen, go_on, yes, no)


def answer_keys(written: Mapping[str, str], place: str) -> dict[str, str]:
    """A phase's `answers`, with the keys as the window will name them."""
    answers = {name: _name(key, f"{place}: answers.{name}") for name, key in written.items()}
    for name, key in answers.items():
        if (first := next(other for other in answers if answers[other] == key)) != name:
            raise InputError(f"{place}: answers: {first} and {name} are both {key!r}; change one")
    return answers


def _name(written: str, place: str) -> str:
    name = _OTHER_SPELLINGS.get(written.lower(), written.lower())
    if name == END_KEY:
        raise InputError(f"{place}: {END_KEY} ends the session; choose another key")
    # A letter of another alphabet is its own name.
    if name not in KEY_NAMES and not (len(name) == 1 and name.isalpha()):
        raise InputError(f"{place}: unknown key name {written!r}; {suggest(name, KEY_NAMES)}")
    return name
