"use strict";

// A shorter table is seen at a glance.
const FEWEST_TO_FILTER = 16;
const collator = new Intl.Collator("en", { numeric: true });

// Rows that lack the figure stay last in both directions. Ties keep their order, so sorts add up.
function sort(table, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const isName = heading.classList.contains("name");
    const body = table.tBodies[0];
    const keyed = Array.from(body.rows, row => {
        const text = row.cells[heading.cellIndex].textContent;
        return { row, key: isName ? text : parseFloat(text.replaceAll(",", "")) };
    });
    keyed.sort((a, b) =>
        isName ? sign * collator.compare(a.key, b.key) : isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0);
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
}

// A word is part of a name, or KEY=VALUE for exactly that value.
function addFilter(table) {
    const rows = Array.from(table.tBodies[0].rows);
    const headings = Array.from(table.tHead.rows[0].cells, cell => cell.textContent);
    const [input, count] = [document.createElement("input"), document.createElement("output")];
    input.type = "search";
    input.placeholder = input.ariaLabel = "Filter by names, or by COLUMN=VALUE";
    input.addEventListener("input", () => {
        const words = input.value.split(/\s+/).filter(Boolean);
        for (const row of rows) {
            const names = Array.from(row.querySelectorAll(".name"), cell => cell.textContent);
            const has = word => names.some((name, at) => name.includes(word) || word === `${headings[at]}=${name}`);
            row.hidden = !words.every(has);
        }
        count.value = words.length ? `${rows.filter(row => !row.hidden).length} of ${rows.length}` : "";
    });
    table.parentNode.before(input, count);
}

for (const table of document.querySelectorAll("table")) {
    for (const heading of table.tHead.rows[0].cells) {
        const button = document.createElement("button");
        button.append(...heading.childNodes);
        heading.append(button);
        heading.addEventListener("click", () => sort(table, heading));
    }
    if (table.tBodies[0].rows.length >= FEWEST_TO_FILTER) addFilter(table);
}
