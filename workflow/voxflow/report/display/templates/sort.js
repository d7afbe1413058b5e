// A click on a heading sorts its table, and a second click reverses it. Blank cells stay last.
const collator = new Intl.Collator("en", { numeric: true });

document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (!heading) return;
  const table = heading.closest("table");
  const numeric = heading.classList.contains("n");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const number = (text) => parseFloat(text.replace(/[,<]/g, ""));
  // Text columns hold numbers too, such as the segments 0.25 and 0.5.
  const compare = (a, b) => number(a) - number(b) || collator.compare(a, b);
  // A withheld rate sorts with the blanks.
  const text = (cell) => (numeric && isNaN(number(cell.textContent)) ? "" : cell.textContent);
  const rows = [...table.tBodies[0].rows].map((row) => [text(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => (a && b ? (descending ? compare(b, a) : compare(a, b)) : !a - !b));
  table.tBodies[0].append(...rows.map(([, row]) => row));
});
