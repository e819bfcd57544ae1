class Order:
    def __init__(self, price, note):
        self.price = price  # in
        self.note = note  # out


def is_large(order, limit):
    return order.price > limit  # in


def main():
    limit = 2  # in
    order = "shadowed"  # out
    orders = [Order(price, "") for price in (1, 3, 5)]  # in
    notes = [order.note for order in orders]  # out
    large = [order for order in orders if is_large(order, limit)]  # in
    rate = 2  # in
    prices = {at: order.price * rate for at, order in enumerate(large)}  # in
    rows = [[1, 2], [3, 4]]  # in
    rows[1][0] = 9  # in
    flat = {cell for row in rows for cell in row}  # in
    width = 1  # in
    print(notes, order)  # out
    found = any((last := cell) > width for cell in (0, 5))  # in
    assert prices[0] + max(flat) + found + last == 0  # in


main()
