/** The extension's requests to the Jupyter server. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

/** Null if the server has no such route, or nothing there. */
export async function post<T>(server: ServerConnection.ISettings, route: string, body: object): Promise<T | null> {
  const url = URLExt.join(server.baseUrl, 'nbparallel', route);
  const response = await ServerConnection.makeRequest(url, { method: 'POST', body: JSON.stringify(body) }, server);
  if (response.status === 404) {
    return null;
  }
  if (!response.ok) {
    throw await ServerConnection.ResponseError.create(response);
  }
  return (await response.json()) as T;
}
