import { bringIntoView, byId } from "./dom.ts";
import { type View, viewIn, WHOLE_LIST } from "./view.ts";

function onPlainClick(link: HTMLAnchorElement, act: () => void): void {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    act();
  };
}

/** Has the links that the templates wrote keep the rest of the view. `list` takes the reader to the list. */
export function followLinks(list: (change: View) => void): void {
  for (const [at, link] of document.querySelectorAll<HTMLAnchorElement>("a[data-view]").entries()) {
    // Back gives the focus to an element by its id.
    Object.assign(link, { id: `link-${at}`, href: `#${link.dataset.view}` });
    onPlainClick(link, () => list({ ...WHOLE_LIST, ...viewIn(link.hash) }));
  }
  for (const link of document.querySelectorAll<HTMLAnchorElement>('a[href^="#"]:not([data-view])')) {
    const section = byId(link.hash.slice(1));
    onPlainClick(link, () => bringIntoView(section, section.querySelector("h2")));
  }
}
