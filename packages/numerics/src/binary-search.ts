/** Returns the index of the first element of `sortedValues` greater than `value`, or the length if there is none. */
export function findUpperBound(sortedValues: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = sortedValues.length; low < high;) {
    const middle = (low + high) >> 1;
    if (sortedValues[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
