"""Tax on a net amount, in cents."""

RATES = {"DE": 1900, "FR": 2000, "GB": 2000, "GR": 2400, "CH": 810}  # in hundredths of a percent


def rate_for(region: str) -> int:
    return RATES[region]


def tax_on(net: int, region: str) -> int:
    rate = rate_for(region)
    return (net * rate + 5000) // 10000
