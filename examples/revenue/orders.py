"""Stands in for the shop's database: one night of made-up orders, the same every time."""

from __future__ import annotations

REGIONS = ("North", "South", "East", "West")
PROMOS = ("NONE", "NONE", "NONE", "WELCOME", "LOYAL", "SPRING")
REFUNDED_CENTS = (1250, 899, 2400, 1575, 640, 1999, 3120, 450, 1325, 2210, 780, 1499, 1863, 1230)


def last_night() -> list[dict[str, str]]:
    orders = []
    refunds = {97 + 263 * number: cents for number, cents in enumerate(REFUNDED_CENTS)}
    state = 1
    for number in range(3842):
        state = state * 48271 % 2147483647
        cents = refunds.get(number, 400 + state % 8600)
        orders.append(
            {
                "order_id": str(10001 + number),
                "region": REGIONS[state // 9000 % 4],
                "status": "refunded" if number in refunds else ("paid", "paid", "invoiced")[state // 50000 % 3],
                "promo": "NONE" if number in refunds else PROMOS[state // 200000 % 6],
                "amount": f"{cents / 100:.2f}",
            }
        )
    return orders
