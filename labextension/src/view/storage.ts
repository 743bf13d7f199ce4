/** What the sidebar and the page remember of their layout. A browser may forbid that. */

export function recall(key: string): string | null {
  try {
    return localStorage.getItem(`nbparallel:${key}`);
  } catch {
    return null;
  }
}

export function remember(key: string, value: string): void {
  try {
    localStorage.setItem(`nbparallel:${key}`, value);
  } catch {
    // It then lasts as long as the view.
  }
}
