// The table of operators. It sorts and filters them all, but builds only one page of rows.
import { magnitudeChart, sparkline } from "./chart.js";
import { button, factList, formatCount, formatMagnitude, html, select } from "./dom.js";
import { headroomOf, operators, ranks, report } from "./model.js";

const PAGE_ROWS = 25;

const FILTERS = [
  ["all operators", () => true],
  ["those that wrote NaN or Inf", (op) => op.badCalls > 0],
  ["origins", (op) => op.findings.length > 0],
  ["those with unchecked calls", (op) => op.uncheckedCalls > 0],
  [
    "f32 that would not fit in f16",
    (op) => op.outputs.some((o) => o.format === "f32" && o.absmax > report.limits.f16),
  ],
];

function nameCell(op) {
  const isOpen = view.open === op;
  const toggle = () => update({ open: isOpen ? null : op }, op);
  return [
    button(
      {
        class: "link name",
        "aria-expanded": isOpen,
        "data-operator": op.index,
        title: op.name,
        click: toggle,
      },
      op.name,
    ),
    html("span", { class: "where" }, [op.stack[0], op.label].filter(Boolean).join(" \u00b7 ")),
  ];
}

function badCallsCell(op) {
  const isOrigin = op.findings.some((finding) => finding.isOrigin && finding.severity === "error");
  return op.badCalls > 0
    ? html(
        "span",
        { class: isOrigin ? "origin-count" : "" },
        isOrigin && "\u25c6 ",
        formatCount(op.badCalls),
      )
    : "\u2013";
}

// `first` is the direction of a column's first sort: 1 ascends.
const COLUMNS = [
  { title: "#", key: (op) => op.index, first: 1, isNumber: true },
  { title: "Operator", key: (op) => op.name, first: 1, show: nameCell },
  ranks.length > 1 && {
    title: "Rank",
    key: (op) => op.rank ?? -1,
    first: 1,
    isNumber: true,
    show: (op) => op.rank,
  },
  { title: "Method", key: (op) => op.method || "none", first: 1 },
  {
    title: "Calls",
    key: (op) => op.calls,
    first: -1,
    isNumber: true,
    show: (op) => formatCount(op.calls),
  },
  { title: "NaN or Inf", key: (op) => op.badCalls, first: -1, isNumber: true, show: badCallsCell },
  {
    title: "Unchecked",
    key: (op) => op.uncheckedCalls,
    first: -1,
    isNumber: true,
    show: (op) => (op.uncheckedCalls > 0 ? formatCount(op.uncheckedCalls) : "\u2013"),
  },
  { title: "Format", key: (op) => op.tightest?.format ?? "", first: 1 },
  {
    title: "Largest",
    key: (op) => op.tightest?.absmax ?? -1,
    first: -1,
    isNumber: true,
    show: (op) => op.tightest && formatMagnitude(op.tightest.absmax),
  },
  {
    title: "Headroom",
    key: headroomOf,
    first: 1,
    isNumber: true,
    show: (op) => Number.isFinite(headroomOf(op)) && `${headroomOf(op).toFixed(1)} bits`,
  },
  operators.some((op) => op.gpuSeconds > 0) && {
    title: "GPU time",
    key: (op) => op.gpuSeconds,
    first: -1,
    isNumber: true,
    show: (op) => `${formatMagnitude(op.gpuSeconds * 1000)} ms`,
  },
].filter(Boolean);

const view = {
  sorted: operators,
  rows: operators,
  column: COLUMNS[0],
  direction: 1,
  page: 0,
  open: null,
};

const search = html("input", {
  type: "search",
  placeholder: "name, file, NVTX range or format",
  input: applyFilters,
});
const chooser = select(
  "Show",
  FILTERS.map(([name]) => name),
  applyFilters,
);
const headers = COLUMNS.map((column) =>
  html(
    "th",
    { scope: "col", class: column.isNumber ? "number" : "" },
    button({ class: "link", click: () => sortBy(column) }, column.title),
  ),
);
const body = html("tbody");
const status = html("span", { role: "status" });
const previous = button({ click: () => turnTo(view.page - 1) }, "Previous");
const next = button({ click: () => turnTo(view.page + 1) }, "Next");

function details(op) {
  const facts = [
    ["name", op.name],
    ...op.stack.map((frame) => ["called by", frame]),
    ["NVTX range", op.label],
    ["unchecked", op.uncheckedReason],
    ["not probed", op.fallbackReason],
    ...op.findings.map((finding) => [finding.severity, `${finding.title}: ${finding.diagnosis}`]),
  ];
  const lines = facts
    .filter(([, text]) => text)
    .map(([label, text]) => ({ label, text, style: "plain" }));
  const charts = op.outputs.map((output) =>
    html(
      "div",
      { class: "part" },
      html("h3", {}, "Output ", html("span", { class: "name" }, output.name)),
      magnitudeChart(output),
    ),
  );
  return html(
    "tr",
    { class: "details" },
    html(
      "td",
      { colspan: COLUMNS.length + 1 },
      html("div", { class: "columns" }, factList(lines), charts),
    ),
  );
}

function rowsOf(op) {
  const cells = COLUMNS.map((column) =>
    html("td", { class: column.isNumber ? "number" : "" }, (column.show ?? column.key)(op)),
  );
  const row = html("tr", {}, cells, html("td", {}, op.tightest && sparkline(op.tightest)));
  return view.open === op ? [row, details(op)] : [row];
}

function pageCount() {
  return Math.max(1, Math.ceil(view.rows.length / PAGE_ROWS));
}

// `focused` is an operator on the page, which gets the keyboard's focus.
function update(changes, focused) {
  Object.assign(view, changes);
  const start = view.page * PAGE_ROWS;
  const shown = view.rows.slice(start, start + PAGE_ROWS);
  body.replaceChildren(...shown.flatMap(rowsOf));
  status.textContent =
    shown.length > 0
      ? `${formatCount(start + 1)} to ${formatCount(start + shown.length)} of ${formatCount(view.rows.length)}`
      : "No operator matches";
  previous.setAttribute("aria-disabled", view.page === 0);
  next.setAttribute("aria-disabled", view.page + 1 === pageCount());
  const order = view.direction > 0 ? "ascending" : "descending";
  for (const [i, header] of headers.entries()) {
    header.setAttribute("aria-sort", COLUMNS[i] === view.column ? order : "none");
  }
  body.querySelector(`[data-operator="${focused?.index}"]`)?.focus();
}

function turnTo(page) {
  update({ page: Math.min(Math.max(page, 0), pageCount() - 1) });
}

function searchText(op) {
  op.searchText ??= [
    op.name,
    op.label,
    op.method,
    ...op.stack,
    ...op.outputs.flatMap((output) => [output.name, output.format]),
  ]
    .join(" ")
    .toLowerCase();
  return op.searchText;
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [, passes] = FILTERS[chooser.control.selectedIndex];
  const rows = view.sorted.filter(
    (op) => passes(op) && words.every((word) => searchText(op).includes(word)),
  );
  update({ rows, page: 0 });
}

function sortBy(column) {
  const direction = column === view.column ? -view.direction : column.first;
  const keys = operators.map(column.key);
  const compare = (a, b) =>
    direction * ((keys[a.index] > keys[b.index]) - (keys[a.index] < keys[b.index]));
  Object.assign(view, { column, direction, sorted: [...operators].sort(compare) });
  applyFilters();
}

function reveal(op) {
  search.value = "";
  chooser.control.selectedIndex = 0;
  update(
    { rows: view.sorted, page: Math.floor(view.sorted.indexOf(op) / PAGE_ROWS), open: op },
    op,
  );
  document.activeElement.scrollIntoView({ block: "center" });
}

export function operatorTable() {
  document.addEventListener("show-operator", (event) => reveal(event.detail));
  update({});
  const head = html("thead", {}, html("tr", {}, headers, html("th", { scope: "col" }, "Trend")));
  return [
    html(
      "div",
      { class: "controls" },
      html("label", {}, "Filter ", search),
      chooser.element,
      html("span", { class: "pager" }, status, previous, next),
    ),
    html("div", { class: "scroll" }, html("table", { class: "operators" }, head, body)),
  ];
}
