/** The plain page. Its address holds the token, so a relative request carries it. */

import type { Request, Update } from '../protocol';
import { mount } from '../view/mount';

async function ask(request: Request): Promise<Update> {
  const response = await fetch('ask', { method: 'POST', body: JSON.stringify(request) }).catch(() => null);
  if (!response?.ok) {
    throw new Error('the script does not answer. It may have ended.');
  }
  return (await response.json()) as Update;
}

document.body.style.margin = '0';
mount(document.body, { ask }, 'page');
