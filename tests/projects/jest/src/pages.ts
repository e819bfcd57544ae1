export interface Page {
  first: number;
  last: number;
}

export enum Order {
  Ascending,
  Descending,
}

// The items on a page, counted from 0.
export function page(total: number, size: number, index: number): Page {
  const first: number = index * size;
  if (first >= total) {
    throw new RangeError("past the end");
  }
  if (first + size > total) {
    return { first, last: total };
  }
  return { first, last: first + size - 1 };
}
