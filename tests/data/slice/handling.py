import contextlib


class Resource:
    def __init__(self, size):
        self.size = size  # in
        self.closed = False  # out

    def __enter__(self):
        self.level = self.size + 1  # in
        return self  # in

    def __exit__(self, *details):
        self.closed = True  # out


def risky(value):
    if value < 0:  # in
        raise ValueError(f"bad {value}")  # in
    return value


def retry(values):
    errors = 0  # in
    attempts = 0  # out
    for value in values:  # in
        attempts += 1  # out
        try:
            result = risky(value)  # in
        except ValueError:  # in
            errors += 1  # in
            continue
        else:
            return result + errors  # in


def convert(table, key):
    try:
        return table[key]  # in
    except KeyError as error:  # in
        raise LookupError(len(str(error))) from error  # in


def checked(n):
    if n > 1:  # in
        raise OverflowError(n)  # in
    return n


def main():
    size = 2  # in
    with Resource(size) as resource:  # in
        level = resource.level  # in
    total = retry([-1, 4])  # in
    key = "k"  # in
    try:
        convert({}, key)  # in
    except LookupError as error:  # in
        total += error.args[0]  # in
    numbers = [1, 2]  # in
    try:
        sum(checked(n) for n in numbers)  # in
    except OverflowError:  # in
        total += 1  # in
    fallback = 1  # in
    with contextlib.suppress(ValueError):
        fallback = int("x")
    table = {"a": 1}  # in
    del table["a"]  # in
    table["b"] = 2  # out
    total += table.get("a", 9)  # in
    flags = {}  # in
    flags["on"] = True  # in
    secret = 3  # out
    flags["other"] = secret
    if "on" in flags:  # in
        total += 1  # in
    assert total + level + fallback == 0  # in


main()
