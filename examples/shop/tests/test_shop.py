import pytest
from shop.api import post_invoice
from shop.invoice import Order, net_of, total
from shop.region import Address, is_domestic, region_of
from shop.tax import tax_on


def order(country, source="form"):
    return Order(8841, [(2, 1250), (1, 7500)], Address(country, source))


@pytest.mark.parametrize(("typed", "region"), [("DE", "DE"), ("fr", "FR"), (" ch ", "CH"), ("uk", "GB")])
def test_typed_country(typed, region):
    assert region_of(Address(typed, "form")) == region


def test_saved_country():
    assert region_of(Address("EL", "profile")) == "GR"


def test_domestic():
    assert is_domestic(Address("de", "form"))


@pytest.mark.parametrize(("region", "tax"), [("DE", 190), ("CH", 81), ("GR", 240)])
def test_tax(region, tax):
    assert tax_on(1000, region) == tax


def test_net():
    assert net_of(order("DE")) == 10000


def test_total():
    assert total(order("ch")) == 10810


def test_invoice_is_created():
    assert post_invoice(order("FR", "profile")) == 201


def test_total_for_returning_customer():
    assert total(order("ch", "profile")) == 10810


def test_returning_customer_is_domestic():
    assert is_domestic(Address("de", "profile"))
