"""Importing and ranking 200 MB of LCOV from 5,000 tests, beside wc -l."""

from __future__ import annotations

import random
from pathlib import Path

from harness import FAULTLINE, cache, measure, peer, report

TESTS, FILES, LINES, FILES_A_TEST, SIZE = 5000, 300, 400, 12, 200e6


def generate(folder: Path) -> None:
    chance = random.Random(1)
    (folder / "src").mkdir(exist_ok=True)
    for file in range(FILES):
        (folder / f"src/m{file}.c").write_text("".join(f"total += step({n});\n" for n in range(LINES)))
    bodies = ["".join(f"DA:{n + 1},{chance.choice((0, 0, 1, 12))}\n" for n in range(LINES)) for _ in range(200)]
    with (folder / "coverage.info").open("w") as lcov:
        for test in range(TESTS):
            lcov.write(f"TN:case_{test}\n")
            for file in chance.sample(range(FILES), FILES_A_TEST):
                lcov.write(f"SF:/ci/src/m{file}.c\n{chance.choice(bodies)}end_of_record\n")
    verdicts = (f"{'ok' if test % 500 else 'not ok'} {test + 1} - case.{test}\n" for test in range(TESTS))
    (folder / "results.tap").write_text("".join(verdicts))


def main() -> None:
    folder = cache("import")
    if not (folder / "results.tap").exists():
        generate(folder)
    size = (folder / "coverage.info").stat().st_size
    assert size >= SIZE
    wc = peer("wc")
    ours = measure(
        [FAULTLINE, "rank", "--root", ".", "--coverage", "coverage.info", "--results", "results.tap"], folder, runs=5
    )
    if wc:
        theirs = measure([wc, "-l", "coverage.info"], folder, runs=5)
        report(f"import and rank {size / 1e6:.0f} MB of LCOV", ours.seconds, theirs.seconds, "wc -l", "s", 15)
    report("its peak memory", ours.peak_megabytes, 300, "the bound", "MB", 1)


if __name__ == "__main__":
    main()
