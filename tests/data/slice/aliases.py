class Box:
    pass


def fill(target, value):
    target.append(value)  # in


def remember(value, memory=[]):  # noqa: B006
    memory.append(value)  # in
    return memory  # in


def main():
    original = [1]  # in
    alias = original  # in
    copy = list(original)  # out
    copy.append(5)  # out
    alias[0] = 2  # in
    fill(alias, 3)  # in
    box = Box()  # in
    twin = Box()  # out
    holder = {"box": box}  # in
    holder["box"].size = 4  # in
    twin.size = 9  # out
    box.colour = "red"  # out
    grown = original  # in
    grown += [7]  # in
    remember(1)  # in
    kept = remember(2)  # in
    assert sum(original) + box.size + sum(kept) == 0  # in


main()
