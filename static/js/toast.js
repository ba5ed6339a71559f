export function toast(text) {
  const line = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  document.querySelector(".toasts").replaceChildren(line);
  setTimeout(() => line.remove(), 3000 + text.length * 60);
}

export const UNREACHABLE = "서버에 연결하지 못했습니다. 연결을 확인하고 다시 시도해 주세요.";

// A refusal meant for the owner comes as one line of plain text.
export function refusal(status, contentType, body) {
  if (contentType?.startsWith("text/plain") && body) return body;
  return `요청을 처리하지 못했습니다(${status}). 새로 고침한 뒤 다시 시도해 주세요.`;
}

for (const type of ["htmx:sendError", "htmx:timeout"]) document.addEventListener(type, () => toast(UNREACHABLE));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  toast(refusal(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText)),
);
document.addEventListener("toast", ({ detail }) => toast(detail.value));
