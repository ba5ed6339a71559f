import { changed, giveWayTo, refresh } from "./live.js";
import { awaitVetoes, LOST, putInLine, wentAstray } from "./order.js";
import { newKey, post } from "./post.js";
import { toast } from "./toast.js";

const UNSENT = "전해졌는지 확인하지 못한 말이 대화 입력창에 남아 있습니다. 다시 보내도 한 번만 처리합니다.";
const HELD = "먼저 누른 반려나 거래 중지를 확인하지 못해, ‘승인’이 든 말은 보내지 않았습니다. 결과를 보고 다시 보내 주세요.";
const room = document.getElementById("room");
const composer = document.getElementById("composer");
const field = composer?.elements.text;
const messages = () => document.getElementById("messages");
const complain = (text) => (composer.querySelector("[role=alert]").textContent = text);
const outbox = []; // the line on its way, and those behind it
let unsent = []; // lines that failed keep their keys, in case they did arrive
let opener = null;

// The lines that the reply carries, until the whole log is drawn again.
function append(html) {
  const lines = new DOMParser().parseFromString(html, "text/html").querySelectorAll(".message");
  const thinking = document.getElementById("thinking");
  for (const line of lines) {
    if (document.getElementById(line.id)) continue;
    messages().insertBefore(line, thinking);
    messages().dataset.appended = line.id.split("-").pop();
  }
}

// Only the server reads a line. This errs towards holding one back, and lets "거래 중지" through.
const mayApprove = (text) => /승인|approve/i.test(text.normalize("NFKC").replace(/\p{Cf}/gu, ""));
const mustStay = (line) => awaitVetoes().then(() => line.isDoubted, () => true);
document.addEventListener("astray", () => outbox.forEach((line) => (line.isDoubted = true)));

async function deliver({ text, key, seen }) {
  const reply = await post(composer.action, { text, key, seen }, { "X-Live": "1" });
  const html = await reply.text().catch(() => "");
  if (messages().dataset.newest === seen) append(html);
}

function send(lines, typed) {
  const wasIdle = !outbox.length;
  const seen = messages().dataset.newest ?? 0;
  for (const text of lines) {
    const at = unsent.findIndex((line) => line.text === text);
    outbox.push({ text, typed, seen, key: at < 0 ? newKey() : unsent.splice(at, 1)[0].key });
  }
  if (typed) keepUnsent([]);
  if (wasIdle) putInLine(emptyOutbox());
}

// One line at a time, so that "반려" is never overtaken by a later "승인". After a failure none of the rest goes.
async function emptyOutbox() {
  composer.setAttribute("aria-busy", "true");
  const held = [];
  try {
    for (; outbox.length; outbox.shift()) {
      const [line] = outbox;
      if (mayApprove(line.text) && (held.length || (await mustStay(line)))) {
        held.push(line);
        continue;
      }
      await giveWayTo(deliver(line));
      complain("");
      room.querySelector(".log").scrollTop = 0;
      if (document.documentElement.dataset.socket !== "open") changed();
    }
    if (held.length) throw new Error(HELD);
  } catch (error) {
    const returned = [...held, ...outbox.splice(0)];
    wentAstray();
    keepUnsent([...returned, ...unsent]);
    write([...returned.filter((line) => line.typed).map((line) => line.text), field.value].filter(Boolean).join("\n"));
    complain(error.message);
    // A failed pause has its own warning on screen, which matters more.
    if (!room.offsetWidth && !returned.some((line) => line.isDoubted)) toast(UNSENT);
    throw new Error(LOST);
  } finally {
    composer.removeAttribute("aria-busy");
  }
}

function keepUnsent(lines) {
  unsent = lines;
  sessionStorage.unsent = JSON.stringify(lines.filter((line) => line.typed));
}

// Lines that came back to the box together leave apart again: a command must be a whole message.
function linesOf(text) {
  const lines = [];
  for (const line of unsent) {
    if (!text.startsWith(`${line.text}\n`)) continue;
    lines.push(line.text);
    text = text.slice(line.text.length + 1);
  }
  return text.trim() ? [...lines, text] : lines;
}

function write(text) {
  field.value = sessionStorage.draft = text;
}

// Where the room is folded away, its button carries a dot until the newest line has been shown.
function markUnread() {
  const { newest } = messages().dataset;
  if (room.offsetWidth || !localStorage.lastRead) localStorage.lastRead = newest ?? "";
  document.body.toggleAttribute("data-unread", Boolean(newest) && newest !== localStorage.lastRead);
}

function open(focusField) {
  opener = document.activeElement;
  room.classList.add("open");
  markUnread();
  (focusField ? field : room.querySelector(".log")).focus();
}

function close() {
  room.classList.remove("open");
  opener?.focus();
}

if (room) {
  write(sessionStorage.draft ?? "");
  unsent = JSON.parse(sessionStorage.unsent ?? "[]");
  if (unsent.length) (room.offsetWidth ? complain : toast)(UNSENT);
  new MutationObserver(markUnread).observe(messages(), { attributeFilter: ["data-newest"] });
  refresh([messages()]);
  if (location.hash === "#room" && !room.offsetWidth) open(false);

  composer.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = field.value;
    if (!text.trim()) return;
    write("");
    send(linesOf(text), true);
  });
  field.addEventListener("input", () => {
    sessionStorage.draft = field.value;
    if (!field.value) keepUnsent([]);
    const over = [...field.value].length - field.dataset.longest;
    complain(over > 0 ? `${over.toLocaleString()}자를 줄여 주세요.` : "");
  });
  field.addEventListener("keydown", (event) => {
    // While a Hangul syllable is being composed, Enter only completes it.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });

  document.addEventListener("click", ({ target }) => {
    const older = target.closest("[data-older]");
    if (target.closest("[data-open-room]")) open(false);
    else if (target.closest("[data-close-room]")) close();
    else if (target.closest("[data-say]")) send([target.textContent]);
    else if (older) {
      messages().dataset.url = older.dataset.older;
      refresh([messages()]);
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && room.classList.contains("open")) close();
    if (event.key === "/" && !event.target.matches("input, textarea, select")) {
      event.preventDefault();
      open(true);
    }
  });
}
