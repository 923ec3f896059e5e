function sortByColumn(heading) {
  const table = heading.closest("table");
  const body = table.tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  for (const cell of heading.parentElement.cells) cell.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const getText = row => row.cells[heading.cellIndex].textContent;
  const getNumber = row => parseFloat(getText(row).replace("< ", ""));
  const compareText = (a, b) => sign * getText(a).localeCompare(getText(b), "en", {numeric: true});
  const compareNumbers = (a, b) => {
    const first = getNumber(a);
    const second = getNumber(b);
    // Missing values are last in both directions.
    if (isNaN(first) || isNaN(second)) return isNaN(first) - isNaN(second);
    return sign * (first - second);
  };
  const isText = heading.matches(".label, .wrapped");
  body.append(...[...body.rows].sort(isText ? compareText : compareNumbers));
}

async function copyLatex(button) {
  const base64 = button.previousElementSibling.href.split(",")[1];
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  try {
    await navigator.clipboard.writeText(new TextDecoder().decode(bytes));
    button.textContent = "Copied";
  } catch {
    button.textContent = "Copying was refused";
  }
  setTimeout(() => button.textContent = "Copy LaTeX", 2000);
}

for (const heading of document.querySelectorAll(".scroll th")) {
  heading.addEventListener("click", () => sortByColumn(heading));
}
// These controls need a script, so they stay hidden in a viewer that disables scripts.
for (const link of document.querySelectorAll("a.png")) {
  link.href = link.closest("figure").querySelector("img").src;
  link.hidden = false;
}
for (const button of document.querySelectorAll("button.copy")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", () => copyLatex(button));
}
