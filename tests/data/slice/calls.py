import functools

BASE = 10  # in
UNUSED = 3  # out


def pick(first, second, *rest, scale=1, **extra):
    noise = second + rest[0] + extra["b"]  # out
    print(noise)  # out
    return (first + rest[1] + extra["a"]) * scale  # in


def bounds(values):
    low = min(values)  # in
    high = max(values)  # out
    return low, high  # in


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        result = function(*args, **kwargs)  # in
        return result * 2  # in

    return wrapper


@doubled
def add(x, y, ignored):
    return x + y  # in


def factorial(n):
    if n <= 1:  # in
        return 1  # in
    return n * factorial(n - 1)  # in


def main():
    a = 1  # in
    b = 1  # out
    c = 1  # out
    d = 1  # in
    e = 2  # in
    f = 2  # out
    total = pick(a, b, c, d, scale=BASE, a=e, b=f)  # in
    low, high = bounds([4, 5])  # in
    skipped = UNUSED + high  # out
    total = add(total, y=low, ignored=skipped)  # in
    assert total + factorial(3) == 0  # in


main()
