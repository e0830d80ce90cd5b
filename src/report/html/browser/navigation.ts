import { bringIntoView, byId } from "./dom.ts";
import { fragmentOf, type View, viewIn, WHOLE_LIST } from "./view.ts";

/** What is kept with an entry of the history. */
interface Visit {
  /** The id of the element that had the focus. */
  readonly focus?: string;
}

/** Keeps the view in the page's address. All that is drawn is drawn from there, so Back and a reload cannot differ. */
export class PageAddress {
  /** The control whose changes so far share one entry of the history. */
  #typedIn?: string;

  /** `arrive` is called for a view that came from outside: a link that was opened, or an address that was typed. */
  constructor(
    private readonly draw: (view: View) => void,
    private readonly arrive: (view: View) => void,
  ) {}

  get view(): View {
    return viewIn(location.hash);
  }

  start(): void {
    addEventListener("popstate", () => this.#follow());
    this.draw(this.view);
    this.arrive(this.view);
  }

  /** Goes to another view, from which Back returns. */
  go(change: View): void {
    const fragment = fragmentOf({ ...this.view, ...change });
    this.#typedIn = undefined;
    if (fragment !== fragmentOf(this.view)) {
      history.replaceState({ focus: document.activeElement?.id } satisfies Visit, "");
      history.pushState({} satisfies Visit, "", fragment);
    }
    this.draw(this.view);
  }

  /** Goes to the view for a key that was typed. Back undoes all the typing at once. */
  type(control: string, change: View): void {
    if (this.#typedIn === control) {
      this.note(change);
      this.draw(this.view);
    } else this.go(change);
    this.#typedIn = control;
  }

  /** Writes down a change that is already on the screen. */
  note(change: View): void {
    history.replaceState(history.state, "", fragmentOf({ ...this.view, ...change }));
  }

  #follow(): void {
    const visit: Visit | null = history.state;
    const focus = visit?.focus ?? document.activeElement?.id;
    this.#typedIn = undefined;
    this.draw(this.view);
    if (!visit) this.arrive(this.view);
    else document.getElementById(focus || "list-heading")?.focus({ preventScroll: true });
  }
}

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
