// Refuses a file that is too large before it is sent. The server checks again.
document.addEventListener("change", ({ target }) => {
  const megabytes = Number(target.dataset.megabytes);
  if (!megabytes) return;
  const tooLarge = target.files[0]?.size > megabytes * 1024 * 1024;
  target.setCustomValidity(tooLarge ? `파일이 너무 큽니다. ${megabytes} MB 이하로 나누어 주세요.` : "");
  target.reportValidity();
});
