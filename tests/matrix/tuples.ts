/** Every row of axes with these sizes, the last varying fastest. */
export function crossed(sizes) {
  return sizes.reduce(
    (rows, size) => rows.flatMap((row) => [...Array(size).keys()].map((value) => [...row, value])),
    [[]],
  );
}

/** Every choice of `strength` cells that one of the rows holds. */
export function tuplesIn(rows, strength) {
  const tuples = new Set();
  const extend = (row, from, left, tuple) => {
    if (left === 0) return void tuples.add(tuple);
    for (let axis = from; axis < row.length; axis++) extend(row, axis + 1, left - 1, `${tuple} ${axis}=${row[axis]}`);
  };
  for (const row of rows) extend(row, 0, Math.min(strength, row.length), "");
  return tuples;
}
