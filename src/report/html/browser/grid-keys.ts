/** Gives the tab stop to this cell alone. */
export function setTabStop(table: HTMLTableElement, button: HTMLButtonElement | null): void {
  for (const former of table.querySelectorAll<HTMLElement>('[tabindex="0"]')) former.tabIndex = -1;
  if (button) button.tabIndex = 0;
}

/** The cells that a key leads to, in the order in which to try them: a cell without rows has no button. */
function cellsToward(key: string, from: HTMLTableCellElement, table: HTMLTableElement): (Element | undefined)[] {
  const row = from.parentElement as HTMLTableRowElement;
  const line = [...row.cells];
  const column = [...table.rows].map(({ cells }) => cells[from.cellIndex]);
  const ways: Record<string, (Element | undefined)[]> = {
    ArrowLeft: line.slice(0, from.cellIndex).reverse(),
    ArrowRight: line.slice(from.cellIndex + 1),
    ArrowUp: column.slice(0, row.rowIndex).reverse(),
    ArrowDown: column.slice(row.rowIndex + 1),
    Home: line,
    End: line.toReversed(),
  };
  return ways[key] ?? [];
}

/** In a sparse grid, a cell may be alone in its line and its column. So left and right go on into the next line. */
function nextInOrder(key: string, from: HTMLTableCellElement, table: HTMLTableElement): HTMLButtonElement | undefined {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const buttons = [...table.querySelectorAll("button")];
  return step === undefined ? undefined : buttons[buttons.findIndex((button) => from.contains(button)) + step];
}

/** Makes the grid one tab stop, within which the arrow keys, Home and End move. */
export function steerByKeys(table: HTMLTableElement): void {
  table.addEventListener("focusin", ({ target }) => setTabStop(table, (target as Element).closest("button")));
  table.addEventListener("keydown", (event) => {
    const from = (event.target as Element).closest("td");
    if (!from || event.altKey || event.metaKey || !/^(Arrow|Home$|End$)/.test(event.key)) return;
    event.preventDefault();
    const [straight] = cellsToward(event.key, from, table).flatMap((cell) => cell?.querySelector("button") ?? []);
    const target = straight ?? nextInOrder(event.key, from, table);
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
