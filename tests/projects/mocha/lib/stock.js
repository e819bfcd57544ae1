class Stock {
  constructor() {
    this.counts = new Map();
  }

  add(item, count) {
    this.counts.set(item, this.left(item) + count);
  }

  left(item) {
    return this.counts.get(item) ?? 0;
  }

  take(item, count) {
    if (count > this.left(item)) {
      return false;
    } else if (count === this.left(item)) {
      this.counts.clear();
    } else {
      this.add(item, -count);
    }
    return true;
  }
}

module.exports = { Stock };
