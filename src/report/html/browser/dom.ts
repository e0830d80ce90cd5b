export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Strings among the children become text nodes. That is the only way in which a run's text reaches the document. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: readonly (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Scrolls to the top of `area`, and has the keyboard go on from `target`. */
export function bringIntoView(area: Element, target: HTMLElement | null): void {
  area.scrollIntoView();
  target?.focus({ preventScroll: true });
}

export function grouped(count: number): string {
  return count.toLocaleString("en");
}
