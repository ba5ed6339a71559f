// Keeps [data-live] fragments current. The socket only names the topics that changed; pages are refetched.
const fetching = new Map(); // address -> ids of fragments that went stale again meanwhile

// What the owner has typed, ticked, opened or armed is theirs, not the server's.
const keepOwnersWork = {
  beforeNodeMorphed: (old) => !old.matches?.("[data-held], :is(input, textarea, select)[data-edited]"),
  beforeAttributeUpdated: (name, element) => !(name === "open" && element.matches("details")),
};
document.addEventListener("input", ({ target }) => target.toggleAttribute("data-edited", true));
document.addEventListener("reset", ({ target }) => {
  for (const field of target.elements) field.removeAttribute("data-edited");
});

function useToken(token) {
  if (!token) return;
  document.body.setAttribute("hx-headers", JSON.stringify({ "X-CSRFToken": token }));
  for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = token;
}

async function refetch(address, ids) {
  if (fetching.has(address)) return ids.forEach((id) => fetching.get(address).add(id));
  fetching.set(address, new Set());
  try {
    const response = await fetch(address, { headers: { "X-Live": "1" }, signal: AbortSignal.timeout(15000) });
    if (response.redirected) return location.reload(); // signed out
    if (!response.ok) return;
    useToken(response.headers.get("X-CSRFToken"));
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ids) {
      const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
      if (!old || !fresh || addressOf(old) !== address) continue;
      if (Number(fresh.dataset.newest) < Number(old.dataset.appended)) continue; // drawn before the chat's last reply
      Idiomorph.morph(old, fresh, { callbacks: keepOwnersWork });
      htmx.process(document.getElementById(id));
    }
  } catch (error) {
    // A lost connection also closes the socket, and reconnecting refreshes everything.
    console.warn(error);
  } finally {
    const stale = fetching.get(address);
    fetching.delete(address);
    if (stale.size) refetch(address, [...stale]);
  }
}

const addressOf = (fragment) => fragment.dataset.url ?? location.pathname + location.search;

export function refresh(fragments) {
  const idsAt = (address) => fragments.filter((each) => addressOf(each) === address).map((each) => each.id);
  return Promise.all([...new Set(fragments.map(addressOf))].map((address) => refetch(address, idsAt(address))));
}

let chatDrawn = null;
let answered = null;

// Redrawing would take the server's time from a line that the owner has just sent. A slow one is not waited for.
export function giveWayTo(request) {
  answered = Promise.race([request.catch(() => {}), new Promise((done) => setTimeout(done, 500))]);
  return request;
}

// With no topics, everything is stale.
export async function changed(topics) {
  await answered;
  const listens = (element) => !topics || element.dataset.live.split(" ").some((each) => topics.includes(each));
  // While the demo races through a day, only its clock is redrawn: whole pages at every bar would slow it down.
  const racing = document.querySelector("[data-moves-clock].htmx-request");
  const stale = [...document.querySelectorAll(racing ? "#standing" : "[data-live]")].filter(listens);
  // The chat goes first: it carries the answer to a decision, and the server works one page at a time.
  chatDrawn = Promise.all([chatDrawn, refresh(stale.filter((each) => each.id === "messages"))]).then(() => {});
  await chatDrawn;
  refresh(stale.filter((each) => each.id !== "messages" && !each.reload));
  stale.forEach((each) => each.reload?.());
}

// One decision announces several times within a moment; they are worth one refetch. Prices alone can wait:
// an approval fetches one just before it fills, and redrawing for that would only hold up the fill.
const heard = [];
function hear(topics) {
  setTimeout(() => heard.length && changed(heard.splice(0)), topics.join() === "prices" ? 500 : 4);
  heard.push(...topics);
}

function connect(attempt = 0) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/`);
  socket.onopen = () => {
    attempt = 0;
    document.documentElement.dataset.socket = "open";
    document.getElementById("offline").hidden = true;
    changed(); // whatever happened while nobody was listening
  };
  socket.onmessage = ({ data }) => document.hidden || hear(JSON.parse(data).topics);
  socket.onclose = () => {
    document.documentElement.dataset.socket = "closed";
    document.getElementById("offline").hidden = attempt === 0;
    if (attempt % 3 === 1) changed(); // notices a sign-out, and serves where a proxy drops sockets
    setTimeout(connect, Math.min(5000, 250 * 2 ** attempt), attempt + 1);
  };
}

connect();
document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.matches("[data-moves-clock]")) setTimeout(changed);
});
document.addEventListener("visibilitychange", () => document.hidden || changed());
setInterval(() => document.hidden || changed(["clock"]), 30000);
