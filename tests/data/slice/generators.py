import asyncio
from contextlib import contextmanager


def read(lines, log):
    for line in lines:  # in
        log.append(line)  # out
        if not line:  # in
            continue
        yield int(line)  # in


def chained(lines, log, extra):
    yield from read(lines, log)  # in
    yield extra  # in


def running_total():
    total = 0  # in
    while True:
        total += yield total  # in


@contextmanager
def opened(value):
    state = {"value": value}  # in
    yield state  # in
    state["closed"] = True  # out


async def fetch(value):
    await asyncio.sleep(0)  # out
    return value + 1  # in


async def both(value):
    first = await fetch(value)  # in
    return first  # in


def main():
    log = []  # out
    lines = ["1", "", "2"]  # in
    extra = 7  # in
    numbers = chained(lines, log, extra)  # in
    scale = 3  # in
    scaled = (number * scale for number in numbers)  # in
    total = 0  # in
    for number in scaled:  # in
        total += number  # in
    adder = running_total()  # in
    next(adder)
    sent = 4  # in
    with opened(adder.send(sent)) as state:  # in
        inside = state["value"]  # in
    start = 1  # in
    assert total + inside + asyncio.run(both(start)) == 0  # in


main()
