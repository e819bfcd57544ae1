"""Prints every call that anything makes to its objects, and when they die. A probe must not change a line of it."""
# ruff: noqa: F841

import asyncio
import contextlib
import enum
import gc
import sys
import traceback
import weakref
from decimal import Decimal
from unittest import mock


def said(name, result):
    def method(self, *arguments):
        print(name)
        return result

    return method


class Meta(type):
    __eq__ = said("meta eq", False)
    __hash__ = said("meta hash", 1)


class Spy(metaclass=Meta):
    __eq__, __lt__, __gt__ = said("eq", True), said("lt", True), said("gt", False)
    __len__, __bool__, __hash__ = said("len", 1), said("bool", True), said("hash", 1)
    __repr__, __str__, __getitem__ = said("repr", "spy"), said("str", "spy"), said("getitem", 0)
    __class__, __dict__ = property(said("class", int)), property(said("dict", {}))
    size = property(said("size", 1), said("set size", None))

    def __getattr__(self, name):
        print("getattr", name)
        raise AttributeError(name)


class Text(str):
    __len__, __eq__, __hash__, isascii = said("text len", 1), said("text eq", True), said("text hash", 2), None


class Items(list):
    __len__, __iter__, __getitem__ = said("items len", 1), said("items iter", iter([1])), said("items getitem", 1)


class Steps:
    def __iter__(self):
        print("iter")
        return self

    def __next__(self):
        print("next")
        raise StopIteration


class Mortal:
    def __del__(self):
        print("died")


class Colour(enum.Enum):
    RED = 1
    NAMES = [name for name in ("a", "b")]


def traced(label, value):
    print(label)
    return value


def operators(spy, text, items):
    if spy and not (spy < 1 or spy == 2):
        print("unreachable")
    kept = spy or text
    chained = traced("a", 1) < traced("b", 2) < traced("c", 0) < traced("d", 9)
    nested = (traced("e", 0) and spy) or kept
    table = {spy: text, traced("key", 1): traced("value", items)}
    table[spy] = spy.size
    traced("owner", spy).size += traced("amount", 1)
    traced("table", table)[traced("index", 1)] = items[0]
    while spy:
        break
    return [chained, nested is spy, len(table), *items, 1 if text else 2, Decimal("sNaN"), float("nan") > 0]


def iteration():
    lazy = (step for step in Steps())
    print("made")
    for _ in lazy:
        pass
    else:
        print([step for step in Steps()])
    first, *rest = traced("unpacked", (n for n in range(3)))
    return first, rest, [last := n * 2 for n in rest], last


def lifetimes():
    holder = [Mortal()]
    holder.append({"other": Mortal()})
    watcher = weakref.ref(holder[0])
    del holder
    print("released", watcher())
    cycle = Mortal()
    cycle.me = cycle
    del cycle
    gc.collect()
    print("collected")


def generator():
    try:
        received = yield 1
        yield from [received]
    finally:
        print("closed")


async def numbers():
    yield 1
    return


async def asynchronous():
    async with contextlib.AsyncExitStack():
        return [n async for n in numbers()] + [await asyncio.sleep(0, 2)]


def introspection(given, *, __private=3):
    """Its docstring."""
    local = 1
    with mock.patch("builtins.len", said("mocked len", 0)), mock.patch("builtins.id", said("mocked id", 0)):
        patched = [given, "text"]
    return sorted(locals()), dir(), introspection.__doc__


def failing():
    try:
        try:
            return 1 // traced("zero", 0)
        finally:
            print("finally")
    except ZeroDivisionError as error:
        raise KeyError("wrapped") from error


def main():
    print(operators(Spy(), Text("t"), Items([1])))
    print(iteration())
    lifetimes()
    running = generator()
    print(next(running), running.send(5))
    del running
    print(asyncio.run(asynchronous()), introspection(0), list(Colour), sorted(globals())[:3])
    try:
        failing()
    except KeyError:
        print([(frame.name, frame.lineno) for frame in traceback.extract_tb(sys.exc_info()[1].__cause__.__traceback__)])


main()
