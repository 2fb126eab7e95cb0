// Small parts of the page. Strings are never inserted as HTML, since some come from a visitor's files.

/** An element with children. */
export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The contents of one of the page's templates. */
export const copyOf = (id: string): Node =>
  (document.getElementById(id) as HTMLTemplateElement).content.cloneNode(true);

/** A duration to about three digits. */
export const milliseconds = (ms: number): string => `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** A count with its noun. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** A row of a bar chart, whose `share` is from 0 to 1. */
export function bar(label: string, share: number, value = `${Math.round(100 * share)}%`): HTMLLIElement {
  const row = element('li', element('span', label), element('span', value));
  row.title = label;
  row.style.setProperty('--share', `${100 * share}%`);
  return row;
}

const COPIED_MS = 2000;

/** Makes `button` copy the text of `source`. Where the page may not use the clipboard, it selects the text. */
export function makeCopyButton(button: HTMLElement, source: HTMLElement): void {
  const label = button.textContent;
  button.addEventListener('click', async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = 'Copied';
    } catch {
      getSelection()?.selectAllChildren(source);
      button.textContent = 'Selected';
    }
    setTimeout(() => button.replaceChildren(label), COPIED_MS);
  });
}
