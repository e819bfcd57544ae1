from collections import namedtuple
from dataclasses import dataclass

Pair = namedtuple("Pair", "left right")


@dataclass
class Item:
    name: str
    price: int
    discount: int = 1  # in


class Base:
    fee = 2  # in
    label = "base"  # out

    def __init__(self, owner):
        self.owner = owner  # out
        self.__secret = 5  # in

    def secret(self):
        return self.__secret  # in


class Account(Base):
    def __init__(self, owner, opening):
        super().__init__(owner)  # in
        self._balance = opening  # in
        self.history = []  # out

    @property
    def balance(self):
        return self._balance  # in

    @balance.setter
    def balance(self, value):
        self.history.append(value)  # out
        self._balance = value  # in


class Money:
    __slots__ = ("cents", "currency")

    def __init__(self, cents, currency):
        self.cents = cents  # in
        self.currency = currency  # out

    def __add__(self, other):
        return Money(self.cents + other.cents, self.currency)  # in


def main():
    name = "pen"  # out
    price = 7  # in
    item = Item(name, price=price)  # in
    right = 9  # out
    pair = Pair(item.price - item.discount, right)  # in
    account = Account("ann", pair.left)  # in
    other = Account("bob", 1)  # out
    other.balance = 50  # out
    account.balance += account.fee + account.secret()  # in
    money = Money(account.balance, "EUR") + Money(1, "EUR")  # in
    field = "tip"  # in
    setattr(item, field, 3)  # in
    item.name = "ink"  # out
    assert money.cents + getattr(item, field) == 0  # in


main()
