// Prints the milliseconds that a page takes to open, to sort by name and to filter, each up to the
// end of its layout.

function timed(page, started, action) {
  action();
  page.document.body.getBoundingClientRect();
  return Math.round(performance.now() - started);
}

export function examine(page, say) {
  const header = [...page.document.querySelectorAll("th button")].find(
    (button) => button.textContent === "Operator",
  );
  const search = page.document.querySelector("input");
  const open = timed(page, page.started, () => header.focus());
  const sort = timed(page, performance.now(), () => header.click());
  const filter = timed(page, performance.now(), () => {
    search.value = "gelu f16";
    search.dispatchEvent(new page.window.Event("input"));
  });
  say(`${open} ${sort} ${filter}`);
}
