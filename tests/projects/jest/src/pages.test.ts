import { describe, expect, test } from "@jest/globals";
import { page } from "./pages";

describe("page", () => {
  test.each([
    [0, 9],
    [1, 19],
    [2, 24],
  ])("%i ends at %i", (index, last) => {
    expect(page(25, 10, index).last).toBe(last);
  });

  test("past the end", () => {
    expect(() => page(25, 10, 3)).toThrow(RangeError);
  });

  test.skip("of nothing", () => {});
});
