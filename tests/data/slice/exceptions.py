class Invalid(Exception):
    def __init__(self, code, detail):
        self.code = code  # in
        self.detail = detail  # out


def check(value, limit):
    audit = value * 2  # out
    if value > limit:  # in
        raise Invalid(value, audit)  # in


def guarded(value, log):
    try:
        check(value, 3)  # in
    finally:
        log.append("checked")  # out


def parse(text):
    try:
        number = int(text)  # in
    except ValueError:  # in
        number = -1  # in
    return number  # in


def main():
    log = []  # out
    value = 5  # in
    code = 0  # out
    try:
        spare = 1  # out
        guarded(value, log)  # in
    except Invalid as error:  # in
        code = error.code  # in
    text = "x"  # in
    table = {"known": spare}  # in
    key = code + parse(text)  # in
    later = 2  # out
    print(later)  # out
    return table[key]  # in


main()
