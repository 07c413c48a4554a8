"""A number with its noun, as in "1 route" and "2 routes"."""


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
