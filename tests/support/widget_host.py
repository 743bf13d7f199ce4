"""A front end that is not Jupyter's: it draws a real kernel's widget in a sandboxed frame, inside a shadow root."""

from . import eventually

_DRAW = """async (state) => {
  const listeners = [];
  const fire = (event, ...values) => listeners.forEach(([name, listener]) => name === event && listener(...values));
  window.outbox = [];
  window.hear = (data) => {
    Object.assign(state, data.state);
    Object.keys(data.state ?? {}).forEach((field) => fire(`change:${field}`));
    if (data.method === 'custom') fire('msg:custom', data.content);
  };
  const model = { get: (field) => state[field], on: (...pair) => listeners.push(pair), send: (it) => outbox.push(it) };
  const widget = await import(`data:text/javascript,${encodeURIComponent(state._esm)}`);
  const el = document.body.attachShadow({ mode: 'open' }).appendChild(document.createElement('div'));
  widget.default.render({ model, el });
}"""


class WidgetHost:
    def __init__(self, notebook, page):
        self._notebook, self._state, self._comm, self._inbox = notebook, {}, None, []
        self.errors = []
        notebook.on_comm = self._hear
        page.on("pageerror", lambda error: self.errors.append(error))
        page.set_content('<iframe sandbox="allow-scripts" srcdoc="<body></body>" width="900" height="700"></iframe>')
        self._frame = page.frames[1]

    def _hear(self, message):
        comm, data = message["content"]["comm_id"], message["content"]["data"]
        if "_esm" in data.get("state", {}) and self._comm is None:
            self._comm, self._state = comm, data["state"]
        elif comm == self._comm:
            self._inbox.append(data)

    def draw(self):
        self._frame.evaluate(_DRAW, self._state)
        return self._frame.locator(".nbp-mod-widget")

    def until(self, condition):
        """Carries messages both ways meanwhile."""

        def carry():
            self._notebook.pause(0.05)
            heard, self._inbox = self._inbox, []
            for content in self._frame.evaluate("all => (all.forEach(hear), outbox.splice(0))", heard):
                self._notebook.tell(self._comm, {"method": "custom", "content": content})
            return condition()

        eventually(carry)
