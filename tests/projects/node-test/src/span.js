const UNITS = {
  s: (count) => count,
  m: (count) => count * 60,
  h: (count) => count * 360,
};

/*
 * "1h 30m" in seconds.
 */
export function seconds(text) {
  let total = 0;
  for (const part of text.split(" ")) {
    const unit = UNITS[part.at(-1)];
    if (!unit) {
      throw new RangeError(`no unit in ${part}`);
    }
    total += unit(parseInt(part));
  }
  return total;
}
