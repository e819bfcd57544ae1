"""Faulty functions for diagnoses: each has its source, its inputs, what it should return, and when it does not."""

from dataclasses import dataclass
from textwrap import dedent


@dataclass
class Subject:
    source: str  # defines run(...)
    inputs: str  # an expression: a list of argument tuples
    oracle: str  # a lambda with the right answer
    condition: str  # what the first diagnosis must say

    def files(self):
        test = f"""
            import unittest
            from itertools import product
            from subject import run

            class Cases(unittest.TestCase):
                pass

            def case(arguments):
                return lambda self: self.assertEqual(run(*arguments), ({self.oracle})(*arguments))

            for number, arguments in enumerate({self.inputs}):
                setattr(Cases, f"test_{{number:03}}", case(arguments))
        """
        return {"subject.py": dedent(self.source).lstrip(), "test_subject.py": dedent(test)}


WORDS = '["ab", "Zed", "x", "hello", "a1", "77", "r2d2", "m n", "a-b", "né", "日本", "q", "long_word", "B"]'

SUBJECTS = {
    "branch": Subject(
        """
        def run(price, member):
            total = price - (5 if member.istitle() else 1)
            return total
        """,
        f"product(range(10, 14), {WORDS})",
        "lambda price, member: price - 5 if member.istitle() else price",
        "`member.istitle()` is false",
    ),
    "condition": Subject(
        """
        def run(age, code):
            if age % 7 == 0 or code.startswith("a"):
                return "free"
            return "paid"
        """,
        f"product(range(5, 10), {WORDS})",
        "lambda age, code: 'free' if age % 7 == 0 else 'paid'",
        '`code.startswith("a")` is true',
    ),
    "function": Subject(
        """
        def halve(n): return n // 2
        def double(n): return n + n
        def negate(n): return 0 - n
        def run(word, n):
            return [halve, double, negate][len(word) % 3](n)
        """,
        f"product({WORDS}, [-3, 1, 5])",
        "lambda word, n: [n // 2, 2 * n, n][len(word) % 3]",
        "negate() is called",
    ),
    "function_error": Subject(
        """
        def level(name):
            return ("low", "mid", "top").index(name)
        def run(name, base):
            try:
                return base + level(name) * 0
            except ValueError:
                return 0
        """,
        "product(['low', 'mid', 'top', 'max', 'abc', 'zed'], range(1, 9))",
        "lambda name, base: base if name in ('low', 'mid', 'top') else None",
        "level() raises an exception",
    ),
    "def_use": Subject(
        """
        def run(flags):
            mode = object()
            for flag in flags:
                if flag.islower():
                    mode = Exception()
                else:
                    mode = Ellipsis
            return type(mode).__name__
        """,
        "[(f,) for f in map(''.join, product('aBcD', repeat=3)) if not f.islower() and not f.isupper()]",
        "lambda flags: 'ellipsis'",
        "mode comes from line 5",
    ),
    "loop": Subject(
        """
        def run(n):
            digits = 0
            while n // 3 ** digits > 2:
                digits += 1
            return min(digits, 1)
        """,
        "[(n,) for n in range(1, 40)] + [(n,) for n in range(1, 9)] * 3",
        "lambda n: (n > 2) + (n > 8) + (n > 26)",
        "goes round more than once",
    ),
    "scalar_pair": Subject(
        """
        LIMIT = 12
        def run(width, margin):
            used = width + margin
            return used < LIMIT
        """,
        "product(range(6, 16), range(1, 7))",
        "lambda width, margin: width + margin <= 12",
        "LIMIT == used",
    ),
    "equal_tuples": Subject(
        """
        def run(start, end):
            return 1 + abs(end[0] - start[0]) + abs(end[1] - start[1])
        """,
        "product(product(range(1, 3), range(4, 7)), repeat=2)",
        "lambda a, b: (a != b) + abs(b[0] - a[0]) + abs(b[1] - a[1])",
        "end == start",
    ),
    "variable": Subject(
        """
        def run(start, end):
            delta = end * 2 - start
            return int(delta / 4)
        """,
        "product(range(1, 30, 2), range(1, 12, 2))",
        "lambda start, end: (end * 2 - start) // 4",
        "delta < 0",
    ),
    "return_value": Subject(
        """
        def position(text):
            return text.find("a")
        def run(text, padding):
            return (text + "." * padding)[position(text)]
        """,
        f"product({WORDS}, range(1, 5))",
        "lambda text, padding: 'a' if 'a' in text else ''",
        "position() returns a value < 0",
    ),
    "none": Subject(
        """
        def run(record, greeting):
            title = record.get("title")
            return f"{greeting} {title}"
        """,
        f"product([dict(title=title) for title in ('Dr', '', 7, None, 'x y')], {WORDS})",
        "lambda record, greeting: greeting + ' ' + str(record['title'] or '')",
        "title is None",
    ),
    "length": Subject(
        """
        def run(items, unit):
            return f"{len(items)} {unit}s"
        """,
        f"product([[], [1], [2], [1, 2], [3, 4, 5]], {WORDS})",
        "lambda items, unit: f'{len(items)} {unit}' + 's' * (len(items) != 1)",
        "len(items) == 1",
    ),
    "empty_string": Subject(
        """
        def run(folder, name):
            prefix = folder.strip("/")
            return prefix + "/" + name
        """,
        f"product(['a', '/', '', 'a/b/', '/x1'], {WORDS})",
        "lambda folder, name: '/'.join(filter(None, [folder.strip('/'), name]))",
        "prefix is the empty string",
    ),
    "ascii_string": Subject(
        """
        def run(word, width):
            return width - len(word.encode())
        """,
        f"product({WORDS}, range(2, 8))",
        "lambda word, width: width - len(word)",
        "word has a character outside ASCII",
    ),
    "digit_string": Subject(
        """
        import re
        def run(name, times):
            kept = re.sub(r"[0-9]", "", name)
            return kept * times
        """,
        f"product({WORDS}, range(1, 5))",
        "lambda name, times: name * times",
        "name contains a digit",
    ),
    "special_string": Subject(
        """
        def run(key, value):
            return key + "=" + str(value)
        """,
        f"product({WORDS}, range(4))",
        "lambda key, value: (key if key.isalnum() else repr(key)) + '=' + str(value)",
        "key is not all letters and digits",
    ),
    "empty_bytes": Subject(
        """
        def run(packet, skip):
            body = packet[skip:]
            return body[-1:] + b"!"
        """,
        "product([b'a', b'bc', b'def', bytes(4), b'hello!'], range(7))",
        "lambda packet, skip: (packet[skip:] or b'?')[-1:] + b'!'",
        "body is empty bytes",
    ),
    "attribute": Subject(
        """
        from types import SimpleNamespace
        def run(count, step):
            return span(SimpleNamespace(count=count - 3, step=step))
        def span(ruler):
            return abs(ruler.count) * ruler.step
        """,
        "product(range(1, 12), range(1, 6))",
        "lambda count, step: (count - 3) * step",
        "ruler.count < 0",
    ),
    "two_conditions": Subject(
        """
        def run(amount, currency):
            return f"{currency}{amount}"
        """,
        "product(range(-6, 9), ['', '$', 'EUR', 'k1'])",
        "lambda amount, currency: '-' * (amount < 0) + currency + str(abs(amount))",
        "amount < 0",
    ),
}
