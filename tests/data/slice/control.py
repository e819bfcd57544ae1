def find(values, wanted):
    steps = 0  # out
    for at, value in enumerate(values):  # in
        steps += 1  # out
        if steps > 99:  # out
            print("slow")
        if value == wanted:  # in
            return at  # in
    return -1


def drain(budget, stop):
    spent = 0  # in
    while budget > 0:  # in
        if spent == stop:  # in
            break
        spent += 1  # in
        budget -= 1  # in
    return spent  # in


def main():
    wanted = 2  # in
    stop = 2  # in
    verbose = True  # out
    if verbose:  # out
        print("searching")  # out
    cheap = 1  # in
    dear = 2  # out
    is_member = True  # in
    rate = cheap if is_member else dear  # in
    fallback = 3  # out
    chosen = rate or fallback  # in
    for _ in range(2):  # out
        if verbose:  # out
            break
    assert find([1, 2, 3], wanted) + drain(5, stop) + chosen == 0  # in


main()
