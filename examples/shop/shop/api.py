"""The request handler."""

import logging

from shop.invoice import Order, total

api = logging.getLogger("api")
worker = logging.getLogger("worker")


def post_invoice(order: Order) -> int:
    """Returns the HTTP status."""
    api.info("POST /orders/%d/invoice", order.number)
    worker.info("loaded %d order lines", len(order.lines))
    try:
        cents = total(order)
    except RuntimeError:
        worker.exception("invoice abandoned")
        api.error("500 POST /orders/%d/invoice", order.number)
        return 500
    worker.info("invoiced %d cents", cents)
    api.info("201 POST /orders/%d/invoice", order.number)
    return 201
