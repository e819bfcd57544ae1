import logging

RATES = {
    "letter": lambda grams: 90,
    "parcel": lambda grams: 300 + grams // 10,
}


class Quote:
    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return self.cents == other.cents

    def __repr__(self):
        return f"Quote({self.cents})"


def quote(kind, grams, express=False):
    logging.getLogger("fees").warning("quoting %s of %d g", kind, grams)
    cents = RATES[kind](grams)
    if grams > 2000:
        cents -= 500
    return Quote(
        cents * 2
        if express
        else cents
    )
