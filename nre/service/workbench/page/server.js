// Calls to the workbench's server, and what a tab remembers between reloads.

const project = JSON.parse(document.getElementById("data").textContent);

async function ask(route, body = {}) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${route}`, request).catch(() => {
    throw new Error(
      say(
        "The workbench has stopped, so this was not done. Start it again, then try once more.",
        "工作台已停止，本次操作未完成。请重新启动后再试。",
      ),
    );
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(translated(answer.error));
  return answer;
}

const failure = (words) => notice("bad", { role: "alert" }, h("p.message", words));

// Runs a view's actions one at a time, and shows in `place` why one failed.
function actions(place) {
  let isBusy = false;
  return async (action) => {
    if (isBusy) return;
    isBusy = true;
    place.parentNode?.setAttribute("aria-busy", true);
    try {
      fill(place, await action());
    } catch (error) {
      fill(place, failure(error.message));
      place.scrollIntoView({ block: "nearest" });
    } finally {
      isBusy = false;
      place.parentNode?.removeAttribute("aria-busy");
    }
  };
}

// For work that follows typing: one call at a time, and one more if it was asked for meanwhile.
// `work` gets a function that tells whether it has been overtaken.
function latest(work) {
  let isRunning = false;
  let isOvertaken = false;
  return async () => {
    isOvertaken = true;
    while (isOvertaken && !isRunning) {
      [isRunning, isOvertaken] = [true, false];
      await work(() => isOvertaken).finally(() => (isRunning = false));
    }
  };
}

const memory = {
  get: (name) => JSON.parse(sessionStorage.getItem(`${project.id} ${name}`)),
  set(name, value) {
    try {
      sessionStorage.setItem(`${project.id} ${name}`, JSON.stringify(value));
    } catch {
      // The storage is full. What it holds is a convenience: the files have everything that was saved.
    }
  },
};

// Listens on the window for as long as `node` is on the page.
function listen(node, type, handle) {
  const listener = (event) => (node.isConnected ? handle(event) : removeEventListener(type, listener));
  addEventListener(type, listener);
}

function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(selector, { onsubmit }, ...children);
}

// A mark for `words`, which start at this UTF-16 `index` of the text.
function markAt(text, index, words, more) {
  const start = [...text.slice(0, index)].length;
  return { start, end: start + [...words].length, ...more };
}

const field = (name, input, hint) => h("label.field", h("span", name), input, hint && h("small.note", hint));
const loading = (words = say("Loading…", "正在加载…")) => h("p.note.loading", { role: "status" }, words);
const labelList = (labels) => (labels.length ? labels.join("; ") : say("no label", "无标签"));
const savedIn = (file) => [
  say("Saved in ", "保存于 "),
  h("code", { title: file }, file.split(/[\\/]/).at(-1)),
];
