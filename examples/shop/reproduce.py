"""Serves a morning's orders and writes logs/ and traceback.txt, as if the shop ran in /srv/shop."""

import json
import logging
import random
import traceback
from datetime import datetime, timedelta, timezone
from pathlib import Path

from shop.api import post_invoice
from shop.invoice import Order, total
from shop.region import Address

HERE = Path(__file__).resolve().parent
BAD_ORDER = 8841


def as_deployed(text: str) -> str:
    return text.replace(str(HERE), "/srv/shop")


class Recorder(logging.Handler):
    """Writes the API's log as JSON lines and the worker's as text, on a clock of its own so that runs repeat."""

    def __init__(self, chance: random.Random) -> None:
        super().__init__()
        self.chance = chance
        self.now = datetime(2026, 3, 14, 10, 13, 40, tzinfo=timezone.utc)
        self.request = ""
        self.logs = {"api": "", "worker": ""}

    def emit(self, record: logging.LogRecord) -> None:
        self.now += timedelta(milliseconds=self.chance.randint(2, 19))
        time = self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        text = as_deployed(self.format(record))
        if record.name == "api":
            line = json.dumps({"time": time, "level": record.levelname, "request_id": self.request, "msg": text})
        else:
            line = f"{time} {record.levelname} request_id={self.request} {text}"
        self.logs[record.name] += line + "\n"


def make_order(number: int, chance: random.Random) -> Order:
    lines = [(chance.randint(1, 3), chance.randint(5, 90) * 100) for _ in range(chance.randint(1, 4))]
    if number == BAD_ORDER:
        return Order(number, lines, Address("ch", "profile"))
    typed = Address(chance.choice(["de", "DE", "fr", "uk", "ch"]), "form")
    return Order(number, lines, chance.choice([typed, Address(chance.choice(["DE", "FR", "CH"]), "profile")]))


def main() -> None:
    chance = random.Random(1)
    recorder = Recorder(chance)
    logging.basicConfig(level=logging.INFO, handlers=[recorder], format="%(message)s")
    for number in range(8812, 8848):
        recorder.request = f"r-{number}"
        recorder.now += timedelta(milliseconds=chance.randint(200, 1500))
        post_invoice(make_order(number, chance))
    (HERE / "logs").mkdir(exist_ok=True)
    for name, text in recorder.logs.items():
        (HERE / "logs" / f"{name}.log").write_text(text)
    try:
        total(make_order(BAD_ORDER, chance))
    except RuntimeError:
        (HERE / "traceback.txt").write_text(as_deployed(traceback.format_exc()))


if __name__ == "__main__":
    main()
