// The page is complete without this script, which adds filtering and opens the kernel that a link leads to.
"use strict";

const filters = document.getElementById("filters");
const search = document.getElementById("search");
const findings = [...document.querySelectorAll(".finding")];
const kernels = [...document.querySelectorAll(".kernel")];

function matches(card, headings, words) {
  const text = [...card.querySelectorAll(headings)].map((heading) => heading.textContent).join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/);
  const severities = [...filters.querySelectorAll(":checked")].map((box) => box.value);
  for (const card of findings) {
    card.hidden = !severities.includes(card.dataset.severity) || !matches(card, ".head, h3", words);
  }
  for (const card of kernels) card.hidden = !matches(card, ":scope > summary, h3", words);
  const shown = findings.filter((card) => !card.hidden).length;
  document.getElementById("shown").value = shown < findings.length ? `${shown} of ${findings.length} shown` : "";
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  target.hidden = false;
  if (target.matches("details")) target.open = true;
}

filters.hidden = findings.length + kernels.length === 0;
filters.addEventListener("input", applyFilters);
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
reveal(location.hash);
