import heapq
from collections import Counter, defaultdict, deque


def main():
    row = [0, 0, 0]  # in
    row[0] = 5  # out
    row[1] = 6  # out
    row[1] = 7  # in
    row[0], row[2] = row[1], row[0]  # in
    first = 1  # in
    second = 2  # out
    table = {"a": first, "b": second}  # in
    table["c"] = 3  # out
    table.setdefault("d", 4)  # in
    table.update(e=5)  # out
    grid = [[0, 0], [0, 0]]  # in
    grid[0][1] = 8  # in
    grid[1][1] = 9  # out
    groups = defaultdict(list)  # in
    groups["x"].append(1)  # in
    groups["y"].append(2)  # out
    counts = Counter()  # in
    counts["x"] += 1  # in
    counts["y"] += 1  # out
    head = 3  # in
    tail = 4  # out
    queue = deque()  # in
    queue.append(head)  # in
    queue.append(tail)
    heap = []  # in
    heapq.heappush(heap, 6)  # in
    seen = set()  # in
    seen.add(1)  # in
    order = [3, 1]  # in
    order.sort()  # in
    total = row[0] + table["a"] + table.get("d") + grid[0][1] + sum(groups["x"]) + counts["x"]  # in
    assert total + queue.popleft() + heap[0] + (1 in seen) + order[0] == 0  # in


main()
