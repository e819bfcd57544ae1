import assert from "node:assert";
import { describe, it, test } from "node:test";
import { seconds } from "../src/span.js";

describe("one unit", () => {
  it("seconds", () => assert.equal(seconds("5s"), 5));
  it("minutes", () => assert.equal(seconds("2m"), 120));
  it("hours", () => assert.equal(seconds("1h"), 3600));
});

test("mixed", async (t) => {
  await t.test("short", () => assert.equal(seconds("1m 1s"), 61));
  await t.test("no unit", () => assert.throws(() => seconds("1m 1")));
});

test("days", { todo: true }, () => assert.equal(seconds("1d"), 86400));
test.skip("weeks", () => {});
