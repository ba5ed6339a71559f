// The two-press button. The server counts the presses; this shows what it answered,
// and says when a press is a first one: a button that reads plain 승인 never trades.
import { changed } from "./live.js";
import { earlierOnesArrived } from "./order.js";
import { newKey, post } from "./post.js";
import { toast } from "./toast.js";

const HELD_BACK = "먼저 보낸 말이나 결정이 아직 전해지지 않아 승인하지 않았습니다. 결과를 보고 다시 눌러 주세요.";
const armed = new Map(); // button -> its label and timer
let earlierPresses = Promise.resolve();

function arm(button, seconds) {
  const until = performance.now() + seconds * 1000;
  const tick = () => {
    const left = Math.ceil((until - performance.now()) / 1000);
    if (left > 0) button.textContent = `한 번 더 눌러 승인 · ${left}`;
    else disarm(button);
  };
  armed.set(button, { label: button.textContent, timer: setInterval(tick, 200) });
  button.dataset.held = "";
  button.style.setProperty("--armed-for", `${seconds}s`);
  tick();
}

function disarm(button) {
  if (!armed.has(button)) return;
  clearInterval(armed.get(button).timer);
  button.textContent = armed.get(button).label;
  delete button.dataset.held;
  armed.delete(button);
}

async function press(button, address, revision) {
  try {
    if (!(await earlierOnesArrived())) throw new Error(HELD_BACK);
    const reply = await (await post(address, { revision, key: newKey(), first: !armed.has(button) })).json();
    disarm(button);
    if (reply.armed) return arm(button, reply.seconds);
    toast(reply.text);
  } catch (error) {
    disarm(button);
    toast(error.message);
  }
  if (document.documentElement.dataset.socket !== "open") changed();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-press]");
  if (!button) return;
  // Read now: by its turn, the button may belong to a revision that the owner has not seen.
  const { press: address, revision } = button.dataset;
  earlierPresses = earlierPresses.then(() => press(button, address, revision));
});

// A key held down is one press.
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("[data-press]")) event.preventDefault();
});
