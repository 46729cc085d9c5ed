// On a phone, lists.css shows each table row as a card. This labels each cell with its column's name.
for (const table of document.querySelectorAll("#result_list")) {
  const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
  for (const cell of table.querySelectorAll("tbody td")) {
    const text = cell.textContent.trim();
    cell.classList.toggle("blank", ["", "-"].includes(text) && !cell.querySelector("input, img"));
    if (!cell.querySelector("input, button")) cell.dataset.label = names[cell.cellIndex];
  }
}

// A row of tabs that is too long for the screen starts with the current one in its middle.
for (const tab of document.querySelectorAll(":is(.tabs, .subtabs) [aria-current]")) {
  tab.parentNode.scrollLeft = tab.offsetLeft + (tab.offsetWidth - tab.parentNode.clientWidth) / 2;
}

if (matchMedia("(max-width: 767px)").matches) {
  for (const details of document.querySelectorAll("[data-closed-on-phones]")) details.open = false;
}
