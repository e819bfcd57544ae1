const assert = require("node:assert");
const { Stock } = require("../lib/stock");

describe("Stock", () => {
  let stock;
  beforeEach(() => {
    stock = new Stock();
    stock.add("nail", 5);
    stock.add("screw", 2);
  });

  it("gives some", () => assert.ok(stock.take("nail", 2)));
  it("refuses too many", () => assert.ok(!stock.take("nail", 6)));
  it("keeps other items when one runs out", async () => {
    await stock.take("nail", 5);
    assert.equal(stock.left("screw"), 2);
  });
  it("reserves");
});
