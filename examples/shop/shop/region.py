"""Which tax region an address lies in."""

import logging
from dataclasses import dataclass

log = logging.getLogger("worker")

HOME = "DE"
ALIASES = {"UK": "GB", "EL": "GR"}


@dataclass
class Address:
    country: str
    source: str  # "form" is typed at checkout; "profile" was saved with the customer


def region_of(address: Address) -> str:
    code = address.country.strip()
    if address.source == "form":
        code = code.upper()
    if code.isupper():
        code = ALIASES.get(code, code)
        log.info("region normalised to %s", code)
        return code
    log.warning('region "%s" kept as typed', code)
    return code


def is_domestic(address: Address) -> bool:
    return region_of(address) == HOME
