"""Messages of format 1, with the fields that it lacks filled in from those that it has."""

from msgspec.structs import replace

from dejagaze.shared.bus.messages import AnyMessage, Outcome, Start

TOPICS = (Start.topic, Outcome.topic)


def upgraded(message: AnyMessage) -> AnyMessage:
    """A resumed recording holds both formats, so this leaves a newer message as it is."""
    match message:
        case Start(list_name=None, list_number=int()):
            message.list_name = message.list_number
            message.stimuli = {
                image: replace(
                    shown, picture_count=len(shown.items) if message.setup.collage else 1
                )
                for image, shown in message.stimuli.items()
            }
        case Outcome(answer=None, response=bool(response)):
            page = message.seen is None and message.relevant is not None
            names = ("no", "yes") if page else ("unseen", "seen")
            truth = message.relevant if page else message.seen
            message.answer, message.correct = (
                names[response],
                None if truth is None else names[truth],
            )
    return message
