"""How the console writes a probability and a share."""

BAR_WIDTH = 10


def bar(probability: float) -> str:
    return f"{probability:.2f} [{'#' * round(probability * BAR_WIDTH):<{BAR_WIDTH}}]"


def share(right: list[bool]) -> str:
    return f"{sum(right)} of {len(right)} ({sum(right) / len(right):.0%})"
