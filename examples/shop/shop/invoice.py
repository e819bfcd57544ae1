"""Totalling an order."""

from dataclasses import dataclass

from shop.region import Address, region_of
from shop.tax import tax_on


@dataclass
class Order:
    number: int
    lines: list[tuple[int, int]]  # quantity, and price in cents
    address: Address


def net_of(order: Order) -> int:
    return sum(quantity * price for quantity, price in order.lines)


def total(order: Order) -> int:
    net = net_of(order)
    region = region_of(order.address)
    try:
        return net + tax_on(net, region)
    except KeyError as error:
        raise RuntimeError(f"cannot total order {order.number}") from error
