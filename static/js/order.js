// A press on 승인 must neither overtake what the owner sent before it, nor go out long after it was made.
const PATIENCE = 2000;
const LATE = "먼저 보낸 것의 답이 아직 오지 않아, 방금 누른 승인은 보내지 않았습니다. 답을 보고 다시 눌러 주세요.";
export const LOST = "먼저 보낸 말이나 결정이 전해지지 않아 승인하지 않았습니다. 그것부터 다시 보내 주세요.";
const underWay = new Set();

// `sending` fails with a message that is fit to show for the presses behind it.
export function putInLine(sending) {
  underWay.add(sending);
  sending.catch(() => {}).then(() => underWay.delete(sending));
}

// Resolves once all that is in line now has been answered.
export function awaitTurn() {
  return Promise.race([Promise.all(underWay), new Promise((_, fail) => setTimeout(fail, PATIENCE, new Error(LATE)))]);
}

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  if (!/\/(decline|pause)\/$/.test(requestConfig.path)) return;
  xhr.timeout = 60000;
  const ended = new Promise((done) => xhr.addEventListener("loadend", done));
  putInLine(ended.then(() => (xhr.status >= 200 && xhr.status < 300) || Promise.reject(new Error(LOST))));
});
