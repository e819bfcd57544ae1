import subprocess
import sys

import pytest
from shop.fees import Quote, quote


@pytest.fixture(scope="module")
def letter():
    return quote("letter", 20)


def test_letter(letter):
    assert letter.cents == 90


def test_letter_again(letter):
    assert letter == Quote(90)


@pytest.mark.parametrize("grams, cents", [(100, 310), (2000, 500), (3000, 1100)])
def test_parcel(grams, cents):
    assert quote("parcel", grams) == Quote(cents)


def test_express():
    assert quote("parcel", 100, express=True).cents == 620


def test_heavy_from_the_command_line():
    printed = subprocess.check_output([sys.executable, "shop/cli.py", "parcel", "4000"], env={"PYTHONPATH": "."})
    assert int(printed) == 1200


@pytest.mark.xfail
def test_pallet():
    quote("pallet", 50000)
