// An approval must not overtake what the owner sent before it, and a press must not go out long after it was made.
import { toast } from "./toast.js";

const PATIENCE = 2000;
const LATE = "먼저 보낸 것의 답이 아직 오지 않아, 방금 한 승인은 보내지 않았습니다. 답을 보고 다시 승인해 주세요.";
export const LOST = "먼저 보낸 말이나 결정이 처리됐는지 알 수 없어 승인하지 않았습니다. 그것부터 확인해 주세요.";
const UNCONFIRMED = {
  pause: "거래 중지를 확인하지 못했습니다. 아직 거래될 수 있으니 다시 눌러 주세요.",
  decline: "방금 누른 결정을 확인하지 못했습니다. 안건이 그대로이면 다시 눌러 주세요.",
};
const underWay = new Set();
const vetoes = new Set(); // of those, the rejections and pauses made with a button

// `sending` fails with a message that is fit to show for the approvals behind it.
export function putInLine(sending, isVeto) {
  for (const line of isVeto ? [underWay, vetoes] : [underWay]) {
    line.add(sending);
    sending.catch(() => {}).then(() => line.delete(sending));
  }
}

// Something that the owner sent may not have arrived, so no approval begun by now should go through.
export const wentAstray = () => document.dispatchEvent(new Event("astray"));

const answered = (line) =>
  Promise.race([Promise.all(line), new Promise((_, fail) => setTimeout(fail, PATIENCE, new Error(LATE)))]);

// Resolves once all that is in line now has been answered.
export const awaitTurn = () => answered(underWay);

export async function awaitVetoes() {
  while (vetoes.size) await answered(vetoes);
}

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  const [, kind] = requestConfig.path.match(/\/(decline|pause)\/$/) ?? [];
  if (!kind) return;
  xhr.timeout = 15000;
  const confirmed = new Promise((done, fail) =>
    xhr.addEventListener("loadend", () => {
      if (xhr.status >= 200 && xhr.status < 300) return done();
      const isRefused = xhr.status >= 400 && xhr.status < 500; // its reason is on screen
      if (!isRefused) toast(UNCONFIRMED[kind]);
      wentAstray();
      fail(new Error(isRefused ? LOST : `승인하지 않았습니다. ${UNCONFIRMED[kind]}`));
    }),
  );
  putInLine(confirmed, true);
});
