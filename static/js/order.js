// An approval must not overtake a line, a rejection or a pause that the owner sent before it.
const PATIENCE = 2000;
const underWay = new Set();

// `arrived` resolves to whether the server has answered it.
export function sentEarlier(arrived) {
  underWay.add(arrived);
  arrived.then(() => underWay.delete(arrived));
}

export async function earlierOnesArrived() {
  const late = new Promise((done) => setTimeout(done, PATIENCE, [false]));
  return (await Promise.race([Promise.all(underWay), late])).every(Boolean);
}

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  if (!/\/(decline|pause)\/$/.test(requestConfig.path)) return;
  sentEarlier(new Promise((done) => xhr.addEventListener("loadend", () => done(xhr.status >= 200 && xhr.status < 300))));
});
