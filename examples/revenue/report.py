"""The nightly revenue report. `report.py STAGE` reads the stage before it on standard input."""

from __future__ import annotations

import csv
import sys
from collections import defaultdict
from decimal import Decimal

import orders

PERCENT_OFF = {"NONE": 0, "WELCOME": 5, "LOYAL": 8, "SPRING": 15}


def read() -> list[dict[str, str]]:
    return list(csv.DictReader(sys.stdin))


def write(rows: list[dict[str, str]]) -> None:
    out = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    out.writeheader()
    out.writerows(rows)


def ingest() -> None:
    write(orders.last_night())


def clean() -> None:
    kept = []
    for row in read():
        amount = Decimal(row["amount"])
        if row["status"] == "refunded":
            amount = -amount
        if amount <= 0:  # test orders cost nothing
            continue
        kept.append({**row, "region": row["region"].lower(), "amount": str(amount)})
    write(kept)


def aggregate() -> None:
    groups: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for row in read():
        groups[row["region"], row["promo"]] += Decimal(row["amount"])
    write([{"region": key[0], "promo": key[1], "revenue": str(total)} for key, total in sorted(groups.items())])


def discount() -> None:
    rows = read()
    for row in rows:
        revenue = Decimal(row["revenue"])
        row["net"] = str(revenue - round(revenue * PERCENT_OFF[row["promo"]] / 100, 2))
    write(rows)


def render() -> None:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for row in read():
        totals[row["region"]] += Decimal(row["net"])
    print("Nightly revenue (EUR)")
    for region, net in [*totals.items(), ("total", sum(totals.values(), Decimal()))]:
        print(f"{region:<8}{net:>12.2f}")


if __name__ == "__main__":
    {stage.__name__: stage for stage in (ingest, clean, aggregate, discount, render)}[sys.argv[1]]()
