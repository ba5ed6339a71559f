// The two-press button. The server counts the presses; this shows what it answered,
// and says when a press is a first one: a button that reads plain 승인 never trades.
import { changed } from "./live.js";
import { awaitTurn, putInLine } from "./order.js";
import { newKey, post } from "./post.js";
import { toast } from "./toast.js";

const UNSURE = "서버의 답을 받지 못했습니다. 승인됐을 수도 있으니 안건의 상태를 확인해 주세요.";
const LAPSED = "두 번째 누름이 늦게 닿아 승인하지 않았습니다. 다시 두 번 눌러 주세요.";
const armed = new Map(); // button -> its label and timer
let mishaps = 0;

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

function disarmIdle() {
  for (const button of armed.keys()) if (!button.hasAttribute("aria-busy")) disarm(button);
}

async function press(button) {
  // Read now: by its turn, the button may belong to a revision that the owner has not seen.
  const { press: address, revision } = button.dataset;
  await awaitTurn();
  const first = !armed.has(button);
  const mishapsBefore = mishaps;
  button.setAttribute("aria-busy", "true");
  if (!first) {
    clearInterval(armed.get(button).timer);
    button.textContent = "보내는 중…";
  }
  try {
    const reply = await (await post(address, { revision, key: newKey(), first })).json();
    disarm(button);
    if (!reply.armed) toast(reply.text);
    else if (!first) toast(LAPSED);
    else if (mishaps === mishapsBefore) arm(button, reply.seconds);
  } catch (error) {
    disarm(button);
    throw first || error.isRefusal ? error : new Error(UNSURE);
  } finally {
    button.removeAttribute("aria-busy");
    if (!armed.has(button) && document.documentElement.dataset.socket !== "open") changed();
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-press]");
  if (!button) return;
  const pressed = press(button);
  putInLine(pressed);
  pressed.catch((error) => {
    disarmIdle();
    toast(error.message);
  });
});

// After anything went astray, approving takes two new presses.
document.addEventListener("astray", () => {
  mishaps += 1;
  disarmIdle();
});

// A key held down is one press.
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("[data-press]")) event.preventDefault();
});
