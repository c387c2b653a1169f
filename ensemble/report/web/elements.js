// Builds a page's elements. A string always becomes a text node, and never markup.

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  return content ? [content] : [];
}

/**
 * @param {string} selector A tag with any classes, like "p.note".
 * @param {Content[]} content What is null or false is left out.
 */
function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const child of flatten(content)) element.append(child);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, string>} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * A user's name for something, within a sentence whose direction it cannot turn.
 * @param {string} name
 */
function named(name) {
  return el("bdi", name || "(empty)");
}

/**
 * @param {string} id
 * @param {Content} title
 * @param {Content[]} content
 */
function section(id, title, ...content) {
  return withAttributes(el("section", el("h2", title), content), { id });
}

/**
 * @param {Content} title
 * @param {Content} body
 * @param {Content} reading A sentence or two on how to read it.
 */
function figure(title, body, reading) {
  return el("figure", el("h4", title), body, reading && el("figcaption", reading));
}

/**
 * One large number.
 * @param {Content} title
 * @param {string} value
 * @param {Content} detail
 */
function tile(title, value, detail) {
  return el("div.tile", el("div.title", title), el("div.value", value), el("div.detail", detail));
}

/** @param {number} share Of its width, from 0 to 1. */
function bar(share) {
  const filled = el("span");
  filled.style.width = `${(100 * Math.min(share, 1) || 0).toFixed(1)}%`;
  return el("span.bar", filled);
}

/**
 * Gives `parent` this content. What has not changed stays, and with it the reader's selection and
 * focus.
 * @param {Element} parent
 * @param {Content[]} content
 */
function refill(parent, ...content) {
  const fresh = [...el("div", content).childNodes];
  while (parent.lastChild && parent.childNodes.length > fresh.length) parent.lastChild.remove();
  const stale = [...parent.childNodes];
  fresh.forEach((node, i) => {
    const old = stale[i];
    if (!old) {
      parent.append(node);
    } else if (old instanceof Element && node instanceof Element && haveSameTag(old, node)) {
      if (!old.isEqualNode(node)) refill(old, [...node.childNodes]);
    } else if (!old.isEqualNode(node)) {
      old.replaceWith(node);
    }
  });
}

/**
 * With the same attributes too.
 * @param {Element} one
 * @param {Element} other
 */
function haveSameTag(one, other) {
  return (
    one.tagName === other.tagName &&
    one.attributes.length === other.attributes.length &&
    [...one.attributes].every(({ name, value }) => other.getAttribute(name) === value)
  );
}

/**
 * A table that shows its first rows, and the rest on request. On a narrow screen each row becomes
 * a block, whose cells carry their own headings.
 * @template Item
 */
class Table {
  /**
   * @param {{heading: string, cell: (item: Item) => Content, kind?: "number" | "wide"}[]} columns
   *     A wide one gets a line of its own in a block.
   * @param {number} most The rows to show at first.
   */
  constructor(columns, most = Infinity) {
    this.columns = columns;
    this.most = most;
    /** @type {Item[]} */
    this.items = [];
    this.body = el("tbody");
    this.more = el("button.more");
    this.more.addEventListener("click", () => {
      this.most = Infinity;
      this.show(this.items);
    });
    const headings = columns.map(({ heading, kind }) => el(kind ? `th.${kind}` : "th", heading));
    const table = el("table.rows", el("thead", el("tr", headings)), this.body);
    this.element = el("div", table, this.more);
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    const shown = items.slice(0, this.most);
    refill(this.body, shown.map((item) => this.row(item)));
    refill(this.more, `and ${formatCount(items.length - shown.length)} more`);
    this.more.hidden = shown.length === items.length;
    this.element.hidden = items.length === 0;
    return this.element;
  }

  /** @param {Item} item */
  row(item) {
    const cells = this.columns.map(({ heading, cell, kind }) =>
      withAttributes(el(kind ? `td.${kind}` : "td", cell(item)), { "data-heading": heading }),
    );
    return el("tr", cells);
  }
}
