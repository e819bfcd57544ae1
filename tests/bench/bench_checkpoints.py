"""Comparing two shuffled boundaries, with the explanation, beside sort and diff. FULL=1 adds ten million rows."""

from __future__ import annotations

import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Optional

from harness import FAULTLINE, FULL, cache, measure, peer, report, run_once

REGIONS = ("north", "south", "east", "west")
STATUSES = ("paid", "paid", "paid", "invoiced")
PROMOS = ("NONE", "NONE", "WELCOME", "LOYAL", "SPRING")
# A row's cents and whether it is a refund, to the cents that a version writes; None drops the row.
Version = Callable[[int, bool], Optional[int]]
VERSIONS: dict[str, Version] = {
    "intended": lambda cents, _refund: cents,
    "lost": lambda cents, refund: None if refund else cents,
    "changed": lambda cents, _refund: cents + 1,
}


def table(rows: int, version: str) -> Path:
    """Each version has the same orders, in an order of its own."""
    path = cache("checkpoints") / f"{version}-{rows}.csv"
    if path.exists():
        return path
    numbers = list(range(rows))
    random.Random(version).shuffle(numbers)
    partial = path.with_suffix(".partial")
    with partial.open("w") as out:
        out.write("order_id,region,status,promo,quantity,amount\n")
        for number in numbers:
            bits = number * 2654435761 % 4294967291
            refund = bits % 271 == 0
            cents = VERSIONS[version](100 + bits % 99900, refund)
            if cents is not None:
                status = "refunded" if refund else STATUSES[bits >> 12 & 3]
                out.write(f"{10000000 + number},{REGIONS[bits >> 8 & 3]},{status},{PROMOS[bits // 7 % 5]},")
                out.write(f"{1 + bits // 11 % 9},{cents // 100}.{cents % 100:02}\n")
    return partial.rename(path)


def ours(rows: int, version: str) -> list[str]:
    return [FAULTLINE, "checkpoints", "--json", "--compare", str(table(rows, "intended")), str(table(rows, version))]


def check_answer(rows: int, version: str) -> None:
    answer = json.loads(subprocess.run(ours(rows, version), capture_output=True).stdout)
    wanted = "status = refunded" if version == "lost" else "every row"
    assert answer["explanation"]["predicate"] == wanted and answer["explanation"]["exact"], answer["summary"]


def beside_sort(version: str, what: str) -> float:
    """The peer gets its best case: bytewise order, and both sorts at once."""
    rows = 1_000_000
    check_answer(rows, version)
    files = [str(table(rows, "intended")), str(table(rows, version))]
    line = 'sort "$1" -o a.sorted & sort "$2" -o b.sorted; wait; diff a.sorted b.sorted'
    theirs = measure(["sh", "-c", line, "-", *files], cwd=cache("checkpoints"), env={"LC_ALL": "C"}, ok=(1,))
    cost = measure(ours(rows, version), ok=(1,))
    report(f"1M rows, {what}", cost.seconds, theirs.seconds, "sort and diff", "s", 1)
    report(f"1M rows, {what}, CPU", cost.cpu_seconds, theirs.cpu_seconds, "sort and diff", "s")
    return cost.seconds


def main() -> None:
    if not peer("sort") or not peer("diff"):
        return
    beside_sort("lost", "0.4% lost")
    million = beside_sort("changed", "every row changed")
    quarter = measure(ours(250_000, "changed"), ok=(1,)).seconds
    report("every row changed, a row's time at 1M", million, quarter * 4, "at 250k", "us", 1.5)
    for version in ("lost", "changed") if FULL else ():
        rows = 10_000_000
        cost = run_once(ours(rows, version), ok=(1,))
        report(f"10M rows, {version}, memory", cost.peak_megabytes * 2**20 / rows, 100, "the limit", "bytes a row", 1)
        print(f"10M rows, {version}: {cost.seconds:.3g} s, {cost.cpu_seconds:.3g} s of CPU")


if __name__ == "__main__":
    main()
