calls = 0  # in


def make_counter(start, step):
    count = start  # in
    label = "counter"  # out

    def bump():
        nonlocal count
        global calls
        calls += 1  # in
        count += step  # in

    def read():
        return count  # in

    def describe():
        return label  # out

    return bump, read, describe  # in


def main():
    bump, read, describe = make_counter(1, 2)  # in
    _, other_read, _ = make_counter(5, 5)  # out
    bump()  # in
    describe()  # out
    other_read()  # out
    factor = 2  # out
    scalers = [lambda value: value * factor]  # in
    factor = 3  # in
    sign = -1  # in
    ordered = sorted([1, 2], key=lambda value: sign * value)  # in
    assert scalers[0](read()) + ordered[0] + calls == 0  # in


main()
