import { refusal, UNREACHABLE } from "./toast.js";

// Names one press or one line, so that the server can tell a repeat from a second one.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const failure = (message, isRefusal) => Object.assign(new Error(message), { isRefusal });

// Resolves to the reply, or throws an error whose message is fit to show. Only a refusal means that nothing was done.
export async function post(address, values, moreHeaders) {
  const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), ...moreHeaders };
  const request = { method: "POST", headers, body: new URLSearchParams(values), signal: AbortSignal.timeout(60000) };
  const response = await fetch(address, request).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.redirected) throw failure("로그인이 끝났습니다. 새로 고침해 다시 로그인해 주세요.", true);
  if (response.ok) return response;
  const { status } = response;
  throw failure(refusal(status, response.headers.get("Content-Type"), await response.text()), status < 500);
}
