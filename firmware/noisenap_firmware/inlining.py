"""MicroPython's compiler inlines `_NAME = const(...)`, so the name takes no heap. Only CPython calls the function."""


def const(value: int) -> int:
    return value
