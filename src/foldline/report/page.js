"use strict";
const OPEN_AT_FIRST = 5;
const proteins = [...document.querySelectorAll("main details")].map((section) => ({
  section,
  ...JSON.parse(section.querySelector("script").textContent),
}));
const share = (text, letter) => Math.round((100 * (text.split(letter).length - 1)) / text.length);
const columns = {
  "Protein": (p) => p.id,
  "Residues": (p) => p.sequence.length,
  "Helix %": (p) => share(p.ss3, "H"),
  "Strand %": (p) => share(p.ss3, "E"),
  "Estimated Q3": (p) => p.q3 ?? "",
  "Best template": (p) => p.template,
};

function button(text, action) {
  const element = document.createElement("button");
  element.textContent = text;
  element.addEventListener("click", action);
  return element;
}

function buildOverview(overview) {
  const body = overview.querySelector("tbody");
  const titles = overview.querySelector("thead tr");
  for (const p of proteins) {
    p.row = body.insertRow();
    p.values = Object.values(columns).map((value) => value(p));
    p.row.insertCell().append(button(p.id, () => {
      p.section.open = true;
      p.section.scrollIntoView();
    }));
    for (const value of p.values.slice(1)) p.row.insertCell().textContent = value;
  }
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
  Object.keys(columns).forEach((name, column) => {
    const title = titles.appendChild(document.createElement("th"));
    title.append(button(name, () => {
      const sign = title.ariaSort === "ascending" ? -1 : 1;
      for (const other of titles.children) other.ariaSort = null;
      title.ariaSort = sign > 0 ? "ascending" : "descending";
      const sorted = [...proteins].sort((a, b) => sign * compare(a.values[column], b.values[column]));
      for (const p of sorted) body.append(p.row);
    }));
  });
  overview.querySelector("input").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const p of proteins) {
      const text = `${p.id} ${p.description} ${p.template}`.toLowerCase();
      p.row.hidden = p.section.hidden = !text.includes(wanted);
    }
  });
  overview.hidden = false;
}

function describe(p, at) {
  const lines = [`${p.sequence[at]}${at + 1}: ${p.ss3[at]}` + (p.ss8 ? ` (8 states: ${p.ss8[at]})` : "")];
  if (p.p3) lines.push(["helix", "strand", "coil"].map((name, i) => `${name} ${p.p3[at][i]}%`).join(", "));
  for (const track of ["confidence", "disorder"]) if (p[track]) lines.push(`${track} ${p[track][at]}%`);
  return lines.join("\n");
}

function followPointer(p, tip) {
  const figure = p.section.querySelector("svg");
  figure.addEventListener("pointerleave", () => (tip.hidden = true));
  figure.addEventListener("pointermove", (event) => {
    const { left, cell, row, width, rows } = p.layout;
    const box = figure.getBoundingClientRect();
    const scale = width / box.width;
    const column = Math.floor(((event.clientX - box.left) * scale - left) / cell);
    const y = (event.clientY - box.top) * scale;
    const start = rows.find(([, top, bottom]) => top <= y && y <= bottom)?.[0];
    tip.hidden = !(column >= 0 && column < row && start + column < p.sequence.length);
    if (tip.hidden) return;
    tip.textContent = describe(p, start + column);
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
  });
}

if (proteins.length > 1) buildOverview(document.getElementById("overview"));
proteins.forEach((p, index) => {
  p.section.open = index < OPEN_AT_FIRST;
  followPointer(p, document.getElementById("tip"));
});
