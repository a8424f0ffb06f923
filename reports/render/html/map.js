// Maps of operators by steps and by ranks, which show where trouble began and how it spread.
import { button, counted, formatCount, html, select } from "./dom.js";
import { firstBad, headroomOf, operators, pointsOf, ranks, report, showOperator } from "./model.js";

const MAP_ROWS = 40;
const MAP_COLUMNS = 48;

// When several states fall into one cell, the cell shows the one furthest down this list.
const STATES = [
  { name: "idle", mark: "", meaning: "no call" },
  { name: "unchecked", mark: "?", meaning: "not checked" },
  { name: "heat0", mark: "", meaning: "over 8 bits of headroom" },
  { name: "heat1", mark: "", meaning: "8 or less" },
  { name: "heat2", mark: "\u00b7", meaning: "4 or less" },
  { name: "heat3", mark: "\u2022", meaning: "2 or less" },
  { name: "bad", mark: "\u00d7", meaning: "wrote NaN or Inf" },
  { name: "note", mark: "\u25c7", meaning: "origin of a note" },
  { name: "origin", mark: "\u25c6", meaning: "origin of an error" },
];
const STATE = Object.fromEntries(STATES.map((state, i) => [state.name, i]));

const hasSteps = report.steps > 0;
const mostCalls = operators.reduce((most, operator) => Math.max(most, operator.calls), 1);
const columnCount = Math.min(hasSteps ? report.steps : mostCalls, MAP_COLUMNS);

function heatOf(headroom) {
  return STATE.heat0 + [8, 4, 2].filter((bits) => headroom <= bits).length;
}

// The columns of moments `first` to `last`, where the run has `total` moments that count from 1.
function columnsOf(first, last, total) {
  const within = (column) => Math.min(Math.max(column, 0), columnCount - 1);
  const endOf = (moment) => Math.ceil((moment * columnCount) / total) - 1;
  const from = within(Math.min(endOf(first - 1) + 1, endOf(first)));
  return [from, Math.max(from, within(endOf(last)))];
}

// A thinned point lasts until the next one. What came before step 1 counts as step 1.
function spanOf(operator, output, points, i) {
  const point = points[i];
  if (!hasSteps) {
    return [point.call, Math.min(point.call + output.callsPerPoint - 1, operator.calls)];
  }
  const reachesEnd = points.length * output.callsPerPoint >= operator.calls;
  const end = reachesEnd ? operator.lastStep : point.step;
  const next = i + 1 < points.length ? points[i + 1].step - 1 : end;
  const first = Math.max(point.step, 1);
  return [first, output.callsPerPoint > 1 ? Math.max(first, next) : first];
}

const origins = report.findings.filter((finding) => finding.isOrigin);
const firstTrouble = hasSteps
  ? origins.reduce((first, f) => Math.min(first, f.step), report.steps)
  : 1;

// Nothing is bad before the first origin, however early its thinned point begins.
function spansOf(operator) {
  return operator.outputs.flatMap((output) =>
    pointsOf(output).flatMap((point, i, points) => {
      const [first, last] = spanOf(operator, output, points, i);
      if (point.magnitude < 0) {
        return point.step > 0 || !hasSteps ? [{ first, last, state: STATE.unchecked }] : [];
      }
      const heat = { first, last, state: heatOf(Math.log2(output.limit / point.magnitude)) };
      const start = origins.length > 0 ? Math.max(first, firstTrouble) : first;
      return point.isBad
        ? [heat, { first: start, last: Math.max(start, last), state: STATE.bad }]
        : [heat];
    }),
  );
}

// A history has no steps for the calls before its first checked one, and ends with its last.
function unseenSpans(operator) {
  return operator.outputs.flatMap((output) => {
    const points = pointsOf(output);
    const known = points.filter((point) => point.magnitude >= 0);
    if (known.length === 0) {
      return [];
    }
    const calls = points.length * output.callsPerPoint;
    const before = { first: 1, last: known[0].step - 1, state: STATE.unchecked };
    const after = hasSteps
      ? { first: known.at(-1).step + 1, last: operator.lastStep, state: STATE.unchecked }
      : { first: calls + 1, last: operator.calls, state: STATE.unchecked };
    return [known[0] !== points[0] && before, calls < operator.calls && after].filter(
      (span) => span && span.first <= span.last,
    );
  });
}

function originSpans(operator) {
  return operator.findings
    .filter((finding) => finding.isOrigin)
    .map((finding) => {
      const moment = Math.max(hasSteps ? finding.step : finding.call, 1);
      return {
        first: moment,
        last: moment,
        state: finding.severity === "error" ? STATE.origin : STATE.note,
      };
    });
}

// Returns a row's cells, and the step or call from which it is bad, or Infinity.
function courseOf(operator) {
  const isUnchecked = operator.calls > 0 && operator.outputs.length === 0;
  const cells = new Array(columnCount).fill(isUnchecked ? STATE.unchecked : STATE.idle);
  let onset = Number.POSITIVE_INFINITY;
  const spans = [...spansOf(operator), ...unseenSpans(operator), ...originSpans(operator)];
  for (const { first, last, state } of spans) {
    const [from, to] = columnsOf(first, last, hasSteps ? report.steps : operator.calls || 1);
    for (let column = from; column <= to; column++) {
      cells[column] = Math.max(cells[column], state);
    }
    onset = state >= STATE.bad ? Math.min(onset, first) : onset;
  }
  return { cells, onset };
}

// Only an origin's step is exact where a point of history covers several calls.
function onsetText(onset, group) {
  const isExact = group.every(
    (operator) =>
      operator.outputs.every((output) => output.callsPerPoint <= 1) ||
      originSpans(operator).some((span) => span.first === onset),
  );
  const moment = `${hasSteps ? "step" : "call"} ${formatCount(onset)}`;
  return Number.isFinite(onset) ? `${isExact ? "from" : "near"} ${moment}` : "";
}

// The first bad operator, the other origins, those that went bad, and those nearest to their limits.
function urgencyOf(operator) {
  if (operator.findings.some((finding) => finding.isOrigin)) {
    return operator.findings.includes(firstBad) ? -3 : -2;
  }
  return operator.badCalls > 0 ? -1 : Math.min(headroomOf(operator), Number.MAX_VALUE);
}

// Each row is a list of operators. They stay in the order in which they first ran.
function mostUrgent(rows) {
  return rows
    .map((row, place) => ({
      row,
      place,
      urgency: row.reduce((least, op) => Math.min(least, urgencyOf(op)), Number.MAX_VALUE),
    }))
    .sort((a, b) => a.urgency - b.urgency)
    .slice(0, MAP_ROWS)
    .sort((a, b) => a.place - b.place)
    .map(({ row }) => row);
}

function cell(state, where, suffix = "") {
  const { name, mark, meaning } = STATES[state];
  return html("span", { class: `cell ${name}`, title: `${where}: ${meaning}` }, mark, suffix);
}

function mapRow(operator, cells, remark) {
  const name = button(
    { class: "link", title: operator.name, click: () => showOperator(operator) },
    html("span", { class: "name" }, operator.name),
    html("span", { class: "where" }, operator.stack[0]?.match(/[^/(]*(?=\)$)/)?.[0]),
  );
  const strip = html(
    "span",
    {
      class: "cells",
      role: "img",
      "aria-label": remark ? `NaN or Inf ${remark}` : "no NaN or Inf seen",
    },
    cells,
  );
  return html("div", { class: "map-row" }, name, strip, html("span", { class: "remark" }, remark));
}

function mapGrid(title, ticks, rows, total) {
  const axis = html(
    "span",
    { class: "cells", "aria-hidden": "true" },
    ticks.map((tick) => html("span", { class: "tick" }, tick)),
  );
  return [
    html(
      "div",
      { class: "scroll" },
      html(
        "div",
        { class: "map" },
        html("div", { class: "map-row axis" }, html("span", {}, title), axis),
        rows,
      ),
    ),
    total > rows.length &&
      html(
        "p",
        { class: "caption" },
        `${rows.length} of ${counted(total, "operator")}: origins first, then those that went bad, then those nearest to their limits.`,
      ),
  ];
}

function columnName(column) {
  return hasSteps
    ? formatCount(Math.floor((column * report.steps) / columnCount) + 1)
    : `${Math.round((100 * column) / columnCount)}%`;
}

function stepMap(rank) {
  const pool = operators.filter((operator) => operator.rank === rank);
  const rows = mostUrgent(pool.map((operator) => [operator])).map(([operator]) => {
    const { cells, onset } = courseOf(operator);
    const drawn = cells.map((state, column) =>
      cell(state, `${hasSteps ? "step " : ""}${columnName(column)}`),
    );
    return mapRow(operator, drawn, onsetText(onset, [operator]));
  });
  const stride = Math.ceil(columnCount / 10);
  const ticks = Array.from({ length: columnCount }, (_, column) =>
    column % stride === 0 ? columnName(column) : "",
  );
  return html(
    "div",
    {},
    mapGrid(hasSteps ? "step" : "share of its calls", ticks, rows, pool.length),
  );
}

// Operators on different ranks are the same if their names and stacks are.
function acrossRanks() {
  const groups = new Map();
  for (const operator of operators) {
    const key = [operator.name, ...operator.stack].join("\n");
    groups.has(key) ? groups.get(key).push(operator) : groups.set(key, [operator]);
  }
  return [...groups.values()];
}

function rankRow(group, bins) {
  const courses = group.map((operator) => ({ operator, ...courseOf(operator) }));
  const cells = bins.map((bin) => {
    const own = courses.filter((course) => bin.includes(course.operator.rank));
    const state = own.reduce((worst, course) => Math.max(worst, ...course.cells), STATE.idle);
    const onset = own.reduce(
      (first, course) => Math.min(first, course.onset),
      Number.POSITIVE_INFINITY,
    );
    const text = onsetText(
      onset,
      own.map((course) => course.operator),
    );
    return cell(
      state,
      `rank ${bin.join(", ")} ${text}`.trim(),
      bins.length <= 8 && text ? ` ${text}` : "",
    );
  });
  const bad = courses.filter((course) => Number.isFinite(course.onset));
  const worst = group.reduce((a, b) => (urgencyOf(b) < urgencyOf(a) ? b : a));
  const count = new Set(bad.map((course) => course.operator.rank)).size;
  return mapRow(worst, cells, count > 0 ? `on ${counted(count, "rank")}` : "");
}

function rankMap() {
  const size = Math.ceil(ranks.length / MAP_COLUMNS);
  const bins = Array.from({ length: Math.ceil(ranks.length / size) }, (_, i) =>
    ranks.slice(i * size, (i + 1) * size),
  );
  const stride = Math.ceil(bins.length / 16);
  const ticks = bins.map((bin, i) => (i % stride === 0 ? String(bin[0] ?? "none") : ""));
  const groups = acrossRanks();
  const rows = mostUrgent(groups).map((group) => rankRow(group, bins));
  return html(
    "div",
    { id: "rank-map" },
    html("h3", {}, "By rank"),
    mapGrid("rank", ticks, rows, groups.length),
  );
}

function legend() {
  const items = STATES.slice(1).map((state, i) =>
    html("li", {}, cell(i + 1, "key"), state.meaning),
  );
  return html("ul", { class: "legend" }, items);
}

export function maps() {
  const rank = firstBad ? operators[firstBad.operator].rank : ranks[0];
  const steps = html("div", { id: "step-map" }, stepMap(rank));
  if (ranks.length === 1) {
    return [steps, legend()];
  }
  const choices = ranks.map((number) => String(number ?? "none"));
  const chooser = select("By step, on rank", choices, (i) =>
    steps.replaceChildren(stepMap(ranks[i])),
  );
  chooser.control.selectedIndex = ranks.indexOf(rank);
  return [rankMap(), html("h3", {}, chooser.element), steps, legend()];
}
