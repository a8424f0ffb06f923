// Builds elements. Strings become text nodes and nothing is ever parsed as markup, so a name from
// the report cannot be anything but text.

function completed(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name, value);
    } else {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Number.POSITIVE_INFINITY)) {
    if (child !== null && child !== false && child !== undefined) {
      node.append(child);
    }
  }
  return node;
}

// An attribute that is a function listens for that event. Children that are null or false are left out.
export function html(tag, attributes = {}, ...children) {
  return completed(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return completed(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

export function button(attributes, ...children) {
  return html("button", { type: "button", ...attributes }, children);
}

export function select(label, choices, change) {
  const options = choices.map((choice) => html("option", {}, choice));
  const control = html("select", { change: () => change(control.selectedIndex) }, options);
  return { control, element: html("label", {}, label, " ", control) };
}

export function formatCount(count) {
  return count.toLocaleString("en-US");
}

export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatMagnitude(value) {
  if (value !== 0 && (value < 1e-3 || value >= 1e6)) {
    return value.toExponential(1).replace(".0", "").replace("+", "");
  }
  return String(value >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
}

// A list that builds only as many items as have been asked for.
export function growingList(items, build, batch) {
  const list = html("div", { class: "stack", tabindex: -1 });
  const more = button({ click: () => grow().focus() });
  let shown = 0;
  function grow() {
    const added = items.slice(shown, shown + batch).map((item) => build(item));
    shown += added.length;
    list.append(...added);
    more.textContent = `Show more (${formatCount(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return added[0]?.querySelector("summary, button") ?? list;
  }
  grow();
  return html("div", { class: "stack" }, list, more);
}

function factValue(line) {
  return html("dd", { class: line.style }, line.text);
}

// Lines of an outline that all have labels.
export function factList(lines) {
  const items = lines.map((line, i) => [
    line.label !== lines[i - 1]?.label && html("dt", {}, line.label),
    factValue(line),
  ]);
  return lines.length > 0 && html("dl", { class: "facts" }, items);
}

// Lines of an outline, as a heading and facts for each of its headings.
export function outlineBlocks(lines) {
  const blocks = [];
  for (const line of lines) {
    if (line.label === null) {
      blocks.push({ heading: line, facts: [] });
    } else {
      blocks.at(-1).facts.push(line);
    }
  }
  return blocks;
}
