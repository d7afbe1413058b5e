// What lies out of sight says so: rows, columns and parts of figures on the screen, folded tables in print.
const counted = (count, noun) => `${count} more ${noun}${count === 1 ? "" : "s"}`;

function hiddenParts(box) {
  const table = box.querySelector("table");
  if (!table) return box.scrollWidth > box.clientWidth + 1 ? "Scroll sideways for the rest of the figure →" : "";
  const beyond = (cells, edge, size) =>
    [...cells].filter((cell) => cell.getBoundingClientRect()[edge] - table.getBoundingClientRect()[size.from] > size.room + 2).length;
  const columns = beyond(table.tHead.rows[0].cells, "right", { from: "left", room: box.clientWidth });
  const rows = beyond(table.tBodies[0].rows, "bottom", { from: "top", room: box.clientHeight });
  const parts = [columns && `sideways for ${counted(columns, "column")} →`, rows && `down for ${counted(rows, "row")} ↓`];
  return parts.some(Boolean) ? `Scroll the table ${parts.filter(Boolean).join(" and ")}` : "";
}

const hints = new ResizeObserver((entries) => {
  // All boxes are measured before any hint is written, so that the page is laid out once.
  const texts = entries.map(({ target }) => hiddenParts(target));
  entries.forEach(({ target }, k) => (target.previousElementSibling.textContent = texts[k]));
});
for (const box of document.querySelectorAll(".scroll")) {
  box.insertAdjacentHTML("beforebegin", '<p class="more"></p>');
  hints.observe(box);
}

const contents = document.querySelector("nav details");
const narrow = matchMedia("(max-width: 62rem)");
const foldContents = () => (contents.open = !narrow.matches);
foldContents();
narrow.addEventListener("change", foldContents);
contents.addEventListener("click", (event) => event.target.closest("a") && foldContents());

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("main details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)));
